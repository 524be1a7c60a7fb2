"""An evolved program with its preprocessing: it predicts from raw columns, and exports."""
