"""Data as users keep it reads the same as clean data, or gets a message that names the fault."""

import csv
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cottonscout.errors import CottonscoutError
from cottonscout_trainer.data.errors import DataError
from cottonscout_trainer.data.labels import Label, class_name
from cottonscout_trainer.data.reading import read_dataset, read_for_classes, read_masks, read_negatives
from cottonscout_trainer.data.table import read_table

CLEAN = "path,label,split\np/1.jpg,healthy,train\np/2.jpg,army_worm,train\np/3.jpg,army_worm,val\n"
EXPECTED = [
    ("1.jpg", {"healthy"}, "train"),
    ("2.jpg", {"army_worm"}, "train"),
    ("3.jpg", {"army_worm"}, "val"),
]


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).mkdir() if name.endswith("/") else (root / name).touch()
    return root


def table(root, text, name="labels.csv"):
    touch(root, "p/1.jpg", "p/2.jpg", "p/3.jpg")
    (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root / name


def rows(dataset):
    return sorted((sample.path.name.lower(), set(sample.allowed), sample.split) for sample in dataset.samples)


@pytest.mark.parametrize(
    "names",
    [
        ["train/healthy/1.jpg", "train/army_worm/2.jpg", "val/army_worm/3.jpg"],
        ["Train/Healthy/1.JPG", "Train/Army  worm/2.jpg", "valid/ArmyWorm/3.jpg", "Test/"],
        ["training_set/HEALTHY /1.jpg", "training_set/army-worm/june/2.jpg", "Validation/army worm/3.jpg"],
        ["healthy/train/1.jpg", "army worm/train/2.jpg", "army worm/val/3.jpg"],
        [
            *("train/healthy/1.jpg", "train/army_worm/2.jpg", "val/army_worm/3.jpg", "val/healthy/"),
            *("README.txt", "docs/a.pdf", "cover.jpg", "train/.DS_Store", "train/healthy/Thumbs.db"),
            *("train/healthy/._1.jpg", "__MACOSX/train/1.jpg", "train/.ipynb_checkpoints/"),
        ],
    ],
)
def test_folders(tmp_path, names):
    dataset = read_dataset(touch(tmp_path, *names))
    assert rows(dataset) == EXPECTED
    assert [(info.name, info.healthy) for info in dataset.classes] == [
        ("army_worm", False),
        ("healthy", True),
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("/", "\\").replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";") + ";;\n;;\n",
        "My photos, June\n\n" + CLEAN.replace(",", "\t"),
        CLEAN + CLEAN,
        'Split, Label , PATH,note,\nTrain, Healthy,./p/1.jpg,"a, b",\ntraining,"Army Worm",p/2.jpg\n'
        "Validation,army\xa0worm ,p/3.jpg,,",
    ],
)
def test_tables(tmp_path, text):
    assert rows(read_dataset(table(tmp_path, text))) == EXPECTED
    assert rows(read_dataset(tmp_path)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "p/gone.jpg,healthy,val", "missing file: .*gone.jpg"),
        (CLEAN + "p/1.jpg,,val", "line 5: no label"),
        (CLEAN + "p/1.jpg,healthy,holdout", "line 5: the split 'holdout'"),
        (CLEAN + "p/1.jpg,healthy|,val", "line 5: the label"),
        (CLEAN + "p/1,2.jpg,healthy,val", "line 5: more cells"),
        (CLEAN + "p/1.jpg,not:rust,val", "not:rust"),
        (CLEAN.replace("army_worm", "Healthy"), "the only class is healthy"),
        (CLEAN.replace("label", "class"), "names path and label"),
        (CLEAN.replace("split", "label"), "two columns named label"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("path,label\n", "has no photos"),
    ],
)
def test_a_bad_table_is_named(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read_dataset(table(tmp_path, text))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a/1.jpg", "b/1.jpg", "rust/notes.txt"], "no photos: .*rust"),
        (["train/a/1.jpg", "train/b/1.jpg", "extra/a/1.jpg"], "also photos in extra"),
        (["1.jpg", "2.jpg"], "one subfolder a class"),
        (["rust/1.jpg"], "the only class is rust"),
    ],
)
def test_a_bad_folder_is_named(tmp_path, names, message):
    with pytest.raises(DataError, match=message):
        read_dataset(touch(tmp_path, *names))


def test_partial_labels_and_sources(tmp_path):
    lines = ["path,label,source", "p/1.jpg,healthy,A", "p/2.jpg,Rust | blight,a", "p/3.jpg,NOT: Healthy,a"]
    path = table(tmp_path, "\n".join([*lines, "gone.jpg,curl,b"]))
    dataset = read_dataset(path, sources=["A"])
    assert dataset.class_names == ("blight", "healthy", "rust")
    assert dataset.allowed().tolist() == [[False, True, False], [True, False, True], [True, False, True]]
    assert dataset.absent_from_train() == ["blight", "rust"]
    with pytest.raises(DataError, match="source c; there are a, b"):
        read_dataset(path, sources=["c"])
    one_class = read_for_classes(table(tmp_path, "path,label\np/1.jpg,not:rust"), dataset.classes)
    assert one_class.samples[0].allowed == {"blight", "healthy"}


def test_joined_data_shares_classes_but_not_groups(tmp_path):
    first = table(tmp_path / "web", "path,label,group\np/1.jpg,Army worm,7\np/2.jpg,Army worm,7")
    second = table(
        tmp_path / "log", "path,label,group\np/1.jpg,armyworm,7\np/2.jpg,healthy,\np/3.jpg,healthy,"
    )
    dataset = read_dataset(first, second)
    assert dataset.class_names == ("army_worm", "healthy")
    assert [sample.source for sample in dataset.samples] == ["web", "web", "log", "log", "log"]
    groups = [sample.group for sample in dataset.samples]
    assert groups[0] == groups[1]
    assert len(set(groups)) == 4


def test_classes_toml_beside_the_data_orders_and_describes_the_classes(tmp_path):
    text = 'crop = "okra"\n[Healthy]\nsigns = "Green."\n["Army worm"]\narea_severity = true\n[unused]\n'
    (tmp_path / "classes.toml").write_text(text, encoding="utf-8-sig")
    dataset = read_dataset(table(tmp_path, CLEAN))
    assert (dataset.crop, dataset.class_names) == ("okra", ("healthy", "army_worm"))
    assert [(info.healthy, info.area_severity) for info in dataset.classes] == [(True, False), (False, True)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[healthy]\nsign = 'x'", "sign"),
        ("title = 'x'", "title"),
        ("[healthy", "TOML"),
        ("[a_b]\n[AB]", "twice"),
    ],
)
def test_a_bad_classes_toml_is_named(tmp_path, text, message):
    (tmp_path / "classes.toml").write_text(text)
    with pytest.raises(CottonscoutError, match=f"classes.toml.*{message}"):
        read_dataset(table(tmp_path, CLEAN))


def test_masks_say_or_show_what_they_mark(tmp_path):
    for value in (1, 2, 255):
        Image.fromarray(np.full((4, 4), value, np.uint8)).save(tmp_path / f"{value}.png")
    lines = ["path,mask,source,marks", "p/1.jpg,1.png,a,", "p/2.jpg,2.png,a,", "p/3.jpg,1.png,b,"]
    samples = read_masks(table(tmp_path, "\n".join([*lines, "p/3.jpg,2.png,c,Lesion"])))
    assert [sample.marks for sample in samples] == ["leaf+lesion", "leaf+lesion", "leaf", "lesion"]
    with pytest.raises(DataError, match=r"255\.png holds the value 255"):
        read_masks(table(tmp_path, "path,mask\np/1.jpg,255.png"))


def test_negatives_from_a_folder_or_a_table(tmp_path):
    in_folder = read_negatives(touch(tmp_path / "hands", "1.jpg", "test/2.jpg", "notes.txt"))
    listed = read_negatives(table(tmp_path, "path\np/1.jpg"))
    assert [(s.source, s.split, s.allowed) for s in in_folder] == [
        ("hands", None, set()),
        ("hands", "test", set()),
    ]
    assert [sample.path for sample in listed] == [tmp_path / "p/1.jpg"]


def test_reading_and_auditing_import_no_tensorflow():
    modules = "cottonscout_trainer.data.reading, cottonscout_trainer.audit.findings"
    code = f"import sys, {modules}; print({{'tensorflow', 'keras', 'huggingface_hub'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


cells = st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from(',;"\n'), max_size=8)


@given(st.lists(st.tuples(cells, cells), max_size=4), st.sampled_from(",;\t"))
def test_any_cells_come_back(tmp_path_factory, written, delimiter):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream, delimiter=delimiter).writerows(
            [("path", "label", "n"), *((*row, 1) for row in written)]
        )
    found = [(row["path"], row["label"]) for _, row in read_table(path, ("path", "label"))]
    assert found == [(one.strip(), other.strip()) for one, other in written]


@given(st.binary(max_size=60) | st.text(',;"\n\0|:ab/.', max_size=40).map(str.encode))
def test_any_bytes_give_a_message_and_no_crash(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "bytes.csv"
    path.write_bytes(b"path,label\n" + content)
    with pytest.raises(DataError):
        read_dataset(path)


@given(st.text("aB _-", max_size=10).filter(class_name))
def test_case_and_spacing_never_change_a_label(text):
    classes = {class_name(text).replace("_", ""): "the class"}
    for spelling in (text, text.upper(), f" {text} ", text.replace(" ", "_"), text.replace(" ", "")):
        assert Label.parse(spelling).allowed(classes) == {"the class"}
