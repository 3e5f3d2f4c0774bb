from functools import cache

import pytest

from blastkit import SiteModel
from blastkit.site.simulation import KINDS


@pytest.fixture(scope="session")
def fitted():
    """A model of the named kind of synthetic site, fitted once."""
    return cache(lambda kind: SiteModel(KINDS[kind].hazard).fit(KINDS[kind].records()))
