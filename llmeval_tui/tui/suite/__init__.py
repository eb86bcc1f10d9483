"""The Suite tab: picking, browsing, editing and trying a suite."""
