"""Estimators that scikit-learn and statsmodels lack."""
