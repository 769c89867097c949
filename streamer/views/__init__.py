"""What is measured in each second: sound, motion, pictures and text."""
