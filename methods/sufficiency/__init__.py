"""Relevance-based minimal sufficient subsets."""
