"""What do(…) can tell of a learned network: which effects the data identifies, and by what formula."""
