"""Labels, training and evaluation. The only importer of scikit-learn."""
