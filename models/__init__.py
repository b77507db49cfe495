"""The CRF, encoders, training, selection and scoring. Knows no database and no web."""
