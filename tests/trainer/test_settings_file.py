import msgspec
import pytest

from cottonscout_trainer.toml_file import TomlError, read_settings


class Head(msgspec.Struct, frozen=True):
    units: int = 512
    rate: float = 0.1


class Settings(msgspec.Struct):
    epochs: int = 100
    head: Head = Head()


QUICK = Settings(epochs=3, head=Head(units=8))


def test_a_file_changes_only_what_it_names(tmp_path):
    (tmp_path / "s.toml").write_text("[head]\r\nrate = 1\r\n", encoding="utf-8-sig")
    assert read_settings(tmp_path / "s.toml", QUICK) == Settings(3, Head(8, 1.0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[head]\nunit = 1", "no setting head.unit; there are units, rate"),
        ("epochs = 'x'", "epochs"),
        ("=", "line 1"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(TomlError, match=message):
        read_settings(tmp_path / "s.toml", QUICK)
