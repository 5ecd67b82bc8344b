"""From results to what a reader sees: tables, computed sentences, and the paper as one page."""
