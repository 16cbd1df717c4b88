"""Writes barriers.csv beside this script from the authors' table: prepare.py PATH_OR_URL

Their table (github.com/pascalfriederich/vaskas-space) names the ligands only inside its `filename` column.
"""

import csv
import sys
from pathlib import Path

from oracles import SetupError
from oracles.tables.sheets import read_sheet

NAMES = {
    **{"asme3": "AsMe3", "ime": "IMe", "iz": "imidazole", "nme3": "NMe3", "oxaz": "oxazoline", "pet3": "PEt3"},
    **{"phos": "phosphinine", "pme3": "PMe3", "pph3": "PPh3", "py": "pyridine", "pyz": "pyrazine", "sime": "SIMe"},
    **{"fluoride": "F", "chloride": "Cl", "bromide": "Br", "iodide": "I", "cch": "CCH", "cn": "CN", "icn": "NCO"},
    **{"itcn": "NCS", "no2": "NO2", "oh": "OH", "sh": "SH", "co": "CO", "hicn": "CNH", "iacn": "CNMe"},
}
COLUMNS = ["filename", "barrier", "distance"]

if len(sys.argv) != 2:
    sys.exit(__doc__)
try:
    sheet = read_sheet(sys.argv[1], COLUMNS)
except SetupError as error:
    sys.exit(f"error: {error}. A table that has a column for each site can go straight into [oracle] path")

rows = [["A1", "A2", "C", "B", "barrier", "d_hh"]]
for name, barrier, distance in zip(*map(sheet.text, COLUMNS), strict=True):
    ligands = name.removeprefix("ir_tbp_1_").split("_1_")[:4]
    rows.append([*(NAMES[each.removeprefix("dft-")] for each in ligands), barrier, distance])
with Path(__file__).with_name("barriers.csv").open("w", newline="") as file:
    csv.writer(file).writerows(rows)
print(f"wrote {len(rows) - 1} barriers to {file.name}")
