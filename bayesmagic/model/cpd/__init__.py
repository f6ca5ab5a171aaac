"""Conditional probability distributions (CPDs), with a file or a folder for each kind.

A kind that is learned from data has three files: the distribution itself, its sufficient statistics
(`statistics.py`), and its parameters as EM moves them (`parameters.py`).
"""
