"""Where records go: logs, exports, pages and brokers."""
