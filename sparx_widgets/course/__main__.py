"""Copy the course's lessons into a folder. Files that are already there are left as they are."""

import argparse
import shlex

from sparx_widgets.course.copying import INDEX, copy_course
from sparx_widgets.course.needs import advice_on_missing
from sparx_widgets.errors import FileError


def main(arguments: list[str] | None = None) -> None:
    """Run the command."""
    parser = argparse.ArgumentParser("sparx-course", description=__doc__)
    parser.add_argument(
        "folder", nargs="?", default="sparx-course", help="by default, sparx-course"
    )
    parser.add_argument("--solutions", action="store_true", help="also copy the solutions")
    options = parser.parse_args(arguments)
    try:
        files = copy_course(options.folder, solutions=options.solutions)
    except FileError as error:
        parser.exit(1, f"{error}\n")
    for path, copied in files.items():
        print(f"copied {path}" if copied else f"kept   {path} (already there)")
    if advice := advice_on_missing():
        print(f"\n{advice}")
    index = next(path for path in files if path.name == INDEX)
    print(f"\nStart with: jupyter lab {shlex.quote(str(index))}")


if __name__ == "__main__":
    main()
