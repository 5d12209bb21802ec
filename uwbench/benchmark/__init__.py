"""Scoring methods into result files, and turning those into a leaderboard."""
