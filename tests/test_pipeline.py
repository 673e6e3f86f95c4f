"""DVC's promises: what reruns, and what stays the same."""

import subprocess
import zipfile

import pytest
from imports import modules_behind
from workspaces import BIN, ROOT, SMALL_KERAS, WITHOUT_KERAS, Workspace, settings

from shelfwise.params import read_yaml
from shelfwise.workspace.settings import SECTIONS, section_type

STAGES = read_yaml(ROOT / "dvc.yaml")["stages"]
EVERY_STAGE = STAGES | read_yaml(ROOT / "stages/optional.yaml")["stages"]


@pytest.mark.parametrize("stage", EVERY_STAGE)
def test_declared_code_is_exactly_what_the_stage_imports(stage):
    declared = {path for path in EVERY_STAGE[stage]["deps"] if path.endswith(".py")}
    assert declared == modules_behind(ROOT, f"stages.{EVERY_STAGE[stage]['cmd'].split()[-1]}")


@pytest.mark.parametrize("section", SECTIONS)
def test_every_param_is_in_params_yaml_and_the_docs(section):
    fields = section_type(section).model_fields
    assert read_yaml(ROOT / "params.yaml")[section].keys() == fields.keys()
    assert [name for name in fields if f"`{name}`" not in (ROOT / "docs/params.md").read_text()] == []


def test_two_runs_from_scratch_match_byte_for_byte(trained_with_keras, tmp_path):
    again = Workspace.create(tmp_path / "again", SMALL_KERAS)
    assert again.repro() == list(STAGES)
    first, second = (each.files("data", "models/tokenizer", "models/candidate") for each in (trained_with_keras, again))
    assert "models/candidate/ner/network.onnx" in first
    assert [name for name in first | second if first.get(name) != second.get(name)] == []


def test_only_what_depends_on_a_change_reruns(workspace):
    assert workspace.repro() == []
    workspace.set("ner.recased_share=0.2")
    assert workspace.repro() == ["train-ner", "evaluate"]
    workspace.set("cluster.scheduler=tcp://127.0.0.1:1", "promotion.keep_versions=2")
    assert workspace.repro() == []
    workspace.set("cluster.scheduler=null")
    with (workspace.path / "shelfwise/pipeline/census.py").open("a") as module:
        module.write("# edited\n")
    assert workspace.repro() == ["trim"]
    with (workspace.path / "data/sample/products.json").open("a") as source:
        source.write("{'asin': 'NEW', 'title': 'Norix Rake'}\n")
    assert workspace.repro("trim") == ["parse", "normalize", "trim"]


def test_a_bad_param_fails_at_once_and_changes_nothing(workspace):
    before = (workspace.path / "params.yaml").read_text()
    for assignment, message in {
        "ner.epocs=3": "Did you mean 'ner.epochs'",
        "nre.epochs=3": "Did you mean 'ner'",
        "ner.epochs=0": "ner.epochs",
    }.items():
        assert message in workspace.shelfwise("train", "--set", assignment, code=2).stderr
    assert (workspace.path / "params.yaml").read_text() == before
    (workspace.path / "params.yaml").write_text(before.replace("keep_unbranded", "keep_unbrand"))
    assert "Did you mean 'trim.keep_unbranded'" in workspace.stage("trim", code=2).stderr


def test_dvc_s_own_commands(workspace, tmp_path):
    assert "brand_f1" in workspace.dvc("metrics", "show").stdout
    assert "up to date" in workspace.dvc("status").stdout
    assert "train-ner" in workspace.dvc("dag").stdout
    assert "index.html" in workspace.dvc("plots", "show").stdout
    workspace.dvc("exp", "run", "-S", "summary.max_characters=30")
    assert "summary.max_characters" in workspace.dvc("params", "diff").stdout
    workspace.dvc("remote", "add", "--default", "store", tmp_path / "remote")
    workspace.dvc("push")
    before = workspace.files("models/candidate", "data/tag")
    subprocess.run(["rm", "-rf", ".dvc/cache", "models/candidate", "data/tag"], cwd=workspace.path, check=True)
    workspace.dvc("pull")
    assert workspace.files("models/candidate", "data/tag") == before


def test_the_wheel_has_one_top_level_name_and_lays_out_a_workspace(tmp_path):
    subprocess.run([BIN / "uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    assert [path.name for path in (tmp_path / "site").iterdir() if path.suffix != ".dist-info"] == ["shelfwise"]
    Workspace(tmp_path / "site").run("python", "-m", "shelfwise", "init", tmp_path / "w", *settings(WITHOUT_KERAS))
    assert Workspace(tmp_path / "w").repro("parse") == ["parse"]
