import numpy as np
import pytest

from cgp_hpc.report.numbers import mean_and_sd


@pytest.mark.parametrize(
    ("mean", "sd", "text"),
    [
        (2.09e9, 493_200_696, "(2.09 ± 0.49)e+09"),
        (8.13e-5, 2e-7, "(8.130 ± 0.020)e-05"),
        (1234.5, 2.5, "1,234.5 ± 2.5"),
        (0, 0, "0 ± 0"),
        (0.239459, 1e-17, "0.239 ± 0.000"),
        (974_865_015, np.nan, "9.75e+08"),
    ],
)
def test_an_error_of_any_size_has_the_digits_that_its_sd_calls_for(mean, sd, text):
    assert mean_and_sd(mean, sd, None) == text
