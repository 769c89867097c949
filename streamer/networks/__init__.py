"""Other people's pretrained networks: how they are fetched, converted and run."""
