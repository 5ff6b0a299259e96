"""Compact builders of objects and logs. Times are given in minutes before NOW."""
