"""Fitting and inference on a Dask cluster. Estimators import it when they need it."""
