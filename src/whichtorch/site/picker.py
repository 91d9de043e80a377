"""Everything that the picker looks up, as a classic script, since `file://` allows no fetch."""

import json
from typing import Any

from whichtorch.advice.catalog import Catalog
from whichtorch.advice.generations import CAPABILITIES, generation_of, spell
from whichtorch.advice.machine import Torch
from whichtorch.site import links
from whichtorch.site.picker_choices import SYSTEMS, Choices
from whichtorch.site.picker_names import name_tables
from whichtorch.site.picker_offers import OfferTables
from whichtorch.site.picker_verdicts import VerdictTables


def picker_script(catalog: Catalog, choices: Choices) -> str:
    tables = json.dumps(_tables(catalog, choices), separators=(",", ":"))
    return f'"use strict";\nconst TABLES = {tables};\n'


def _tables(catalog: Catalog, choices: Choices) -> dict[str, Any]:
    verdicts = VerdictTables(catalog, choices)
    offers = OfferTables(verdicts)
    versions = [version for each in choices.versions.values() for version in each]
    platforms = {
        name: {
            "targets": {
                version: [verdicts.target(system, Torch(version, cuda)) for cuda in choices.cudas]
                for version in versions
            },
            "classes": offers.classes_on(system),
        }
        for name, system in SYSTEMS.items()
    }
    return {
        **name_tables(),
        "capabilities": [
            {"name": spell(each), "generation": generation.name, "page": links.generation_page(generation)}
            for each in CAPABILITIES
            if (generation := generation_of(each))
        ],
        "drivers": choices.drivers,
        "levels": choices.levels,
        "pythons": choices.pythons,
        "releases": list(choices.versions.values()),
        "cudas": choices.cudas,
        "builds": [
            {
                "release": build.release,
                "cuda": build.cuda,
                "channel": build.channel,
                "out": catalog.is_out(build),
                "page": links.record_page(build.record),
            }
            for build in catalog.builds
        ],
        "platforms": platforms,
        **verdicts.as_json(),
        **offers.as_json(),
    }
