"""The report: findings in sentences, figures, tables and methods, as one HTML page."""
