"""One function a figure, one theme. Each function returns a matplotlib figure."""
