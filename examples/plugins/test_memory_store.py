from pathlib import Path

import pytest

from hillclimb.stores import create
from hillclimb.testing.stores import StoreConformance


class TestMemoryStore(StoreConformance):
    @pytest.fixture
    def open_store(self, tmp_path):
        store = create(f"{Path(__file__).with_name('memory_store.py')}:MemoryStore", tmp_path)
        return lambda: store
