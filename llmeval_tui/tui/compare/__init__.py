"""The Compare tab: two configurations, side by side."""
