import pytest

import mne_gpccm as gp


@pytest.fixture(scope="package")
def con(head):
    """A real result, of which ``varied`` makes people."""
    bands = {"alpha": (8, 14), "beta": (15, 30)}
    pairs = {"S5_D5": ["C3", "FC1"], "S7_D7": ["C4", "FC2"]}
    return gp.neurovascular_connectivity(
        *head, bands=bands, pairs=pairs, method="te", n_surrogates=19, verbose=False
    )
