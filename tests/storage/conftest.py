from tests.training.conftest import feature_cache as feature_cache
