"""The includes of src/ against the table of layers in docs/architecture.md."""

import re


def test_each_layer_includes_only_those_above_it(pytestconfig):
    root = pytestconfig.rootpath
    cells = re.findall(r"^\| (`\w+/`.*?) \|", (root / "docs/architecture.md").read_text(), re.M)
    row_of = {name: row for row, cell in enumerate(cells) for name in re.findall(r"\w+", cell)}
    assert set(row_of) == {folder.name for folder in (root / "src").iterdir()}

    includes = [
        (path.relative_to(root / "src"), used)
        for path in (root / "src").rglob("*")
        if path.suffix in (".h", ".cc", ".inc")
        for used in re.findall(r'^\s*#\s*include ["<](?:\.\./)*(\w+)/', path.read_text(), re.M)
        if used in row_of
    ]
    assert includes
    assert [
        f"{path} includes {used}/"
        for path, used in includes
        if used != path.parts[0] and row_of[used] >= row_of[path.parts[0]]
    ] == []
