"""Models from data, and predictions for whole tables.

`fit` is the way in. It infers a schema (`columns`), gathers sufficient statistics, and turns them into CPDs
(`estimate`). Where counting is not enough, `iterative` gets the statistics from `em` and `structure`.
"""
