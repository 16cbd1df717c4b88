"""Every read and write of `campaign.db`."""

from campaign.store.attempts import AttemptTables
from campaign.store.connection import FILE, VERSION
from campaign.store.picks import PickTables
from campaign.store.results import ResultTables
from campaign.store.settings import SettingTables

__all__ = ["FILE", "VERSION", "Store"]


class Store(PickTables, AttemptTables, ResultTables, SettingTables):
    """The database in a campaign's folder. Writes belong inside `transaction()`. Any thread may use it.

    In a read-only folder, settings and ligand names change in memory only, and other writes raise `SetupError`.
    """
