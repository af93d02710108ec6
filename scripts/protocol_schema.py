"""Print the JSON Schema of a widget's traits, for `npm --prefix js run types`."""

import json

import msgspec

from sparx_widgets.frontend import protocol


def main() -> None:
    """Print every type that the traits are made of."""
    (traits,), types = msgspec.json.schema_components([protocol.Traits])
    for definition in types.values():
        definition["additionalProperties"] = False
    print(json.dumps(traits | {"$defs": types}))


if __name__ == "__main__":
    main()
