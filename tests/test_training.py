"""Each architecture and each kind of catalogue, through the real stages."""

import json
import os
import random
import signal
from http.server import BaseHTTPRequestHandler

import ml_dtypes
import numpy as np
import onnx
import polars as pl
import pytest
from safetensors.numpy import save_file
from workspaces import ROOT, SMALL_KERAS, WITHOUT_KERAS, Workspace, serving, wait_for

from shelfwise import Extractor
from shelfwise.components.onnx import open_session
from shelfwise.io import hub
from shelfwise.text.tokens import text_keys
from shelfwise.training.embeddings import word_piece_tokenizer
from shelfwise.training.neural.tables import shrink_tables
from shelfwise.training.tagger.aliases import learn_spellings


def candidate(workspace):
    return Extractor.load(workspace.path / "models/candidate")


def trained_on(tmp_path, rows, assignments=WITHOUT_KERAS):
    rows.write_csv(tmp_path / "mine.csv")
    workspace = Workspace.create(tmp_path / "w", assignments, [tmp_path / "mine.csv"])
    workspace.build()
    return workspace


@pytest.mark.parametrize("architecture", ["nb", "forest", "cnn"])
def test_classifier_architectures(workspace, architecture):
    folds = 0 if architecture == "cnn" else 2
    workspace.set(
        f"classifier.architecture={architecture}", f"classifier.cross_validation_folds={folds}", "classifier.epochs=4"
    )
    workspace.build(["train-classifier", "evaluate"])
    scores = workspace.json("reports/metrics.json")
    assert scores["category_accuracy"] > 0.8
    assert ("cv_root_auc" in scores) == bool(folds)


@pytest.mark.slow
def test_a_transformer_fine_tunes_and_exports(workspace, tmp_path):
    """Its first layer alone, which takes a fraction of the time."""
    for name in ("tokenizer.json", "model.safetensors"):
        (tmp_path / name).symlink_to(hub.model_file(hub.ENCODER, name))
    config = json.loads(hub.model_file(hub.ENCODER, "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 1}))
    workspace.set("ner.architecture=transformer", f"ner.encoder={tmp_path}", "ner.max_rows=300", "ner.epochs=2")
    workspace.build(["train-ner", "evaluate"])
    assert workspace.json("reports/metrics.json")["brand_f1"] > 0.7


@pytest.mark.parametrize(("column", "lacking"), [("brand", "category"), ("category", "brand")])
def test_a_catalogue_trains_the_model_that_it_can(trained, tmp_path, column, lacking):
    rows = pl.read_parquet(trained.path / "data/trim").with_columns(pl.col("category").list.join(" > "))
    extractor = candidate(trained_on(tmp_path, rows.select("title", column)))
    answer = extractor.extract("Norix Leaf Rake").row(0, named=True)
    assert list(extractor.manifest["skipped"]) == [lacking]
    assert answer[f"predicted_{column}"]
    assert answer[f"predicted_{lacking}"] is None


@pytest.mark.parametrize(
    "assignments", [WITHOUT_KERAS, pytest.param(SMALL_KERAS, marks=pytest.mark.slow)], ids=["crf", "bilstm-crf"]
)
def test_a_row_that_is_silent_on_an_attribute_does_not_teach_that_the_title_lacks_it(tmp_path, assignments):
    draw, rows = random.Random(0), []
    for number in range(1200):
        finish = draw.choice(["Brushed", "Rose Gold", "Matte"])
        material = draw.choice(["Oak", "Steel", "Bamboo"])
        title = f"{material} {draw.choice(['Shelf', 'Tray', 'Desk Lamp'])} {finish} No {number}"
        rows.append({"title": title, "material": material, "finish": finish if number % 8 == 0 else None})
    found = candidate(trained_on(tmp_path, pl.DataFrame(rows), assignments)).extract(
        ["Oak Tray Rose Gold No 7", "Oak Tray No 7"]
    )
    assert list(map(json.loads, found["predicted_attributes"])) == [
        {"material": "Oak", "finish": "Rose Gold"},
        {"material": "Oak"},
    ]


def test_aliases_and_blocked_words_need_no_retraining(workspace):
    workspace.set("brands.aliases={Norix: Norix Group}", "brands.blocked=[maretta]")
    assert workspace.repro() == ["evaluate"]
    assert candidate(workspace).extract(["NORIX Leaf Rake", "Maretta Leaf Rake"])["predicted_brand"][0] == "Norix Group"
    assert candidate(workspace).extract("Maretta Leaf Rake")["predicted_brand"].item() != "Maretta"


def test_an_alias_is_learned_only_where_the_names_are_alike_and_the_rows_agree():
    stated = pl.DataFrame(
        {"brand": ["The Hillman Group", "BestNest", "Levi's", "LEVIS"], "rows": [9, 9, 5, 1], "spell": [6, 0, 5, 1]}
    )
    found = pl.DataFrame(
        {"text": ["Hillman"] * 3 + ["Esschert"] * 3, "brand": ["The Hillman Group"] * 3 + ["BestNest"] * 3}
    )
    spellings = dict(learn_spellings(stated, found).select("key", "brand").rows())
    assert [spellings.get(key) for key in text_keys(pl.Series(["HILLMAN", "Esschert", "levis"]))] == [
        "The Hillman Group",
        None,
        "Levi's",
    ]


def test_conll_goes_out_and_trains_again(trained, tmp_path):
    (tmp_path / "titles.conll").write_text(trained.shelfwise("inspect", "tag", "--conll", "all").stdout)
    workspace = Workspace.create(tmp_path / "w", WITHOUT_KERAS, [tmp_path / "titles.conll"])
    workspace.build()
    before, after = (
        pl.read_parquet(each.path / "data/tag").filter(~pl.col("supplemented")) for each in (trained, workspace)
    )
    both = after.join(before.drop_nulls("brand"), "title")
    assert len(both) > 1400
    assert both["spans"].equals(both["spans_right"])
    assert candidate(workspace).extract("Norix Leaf Rake")["predicted_brand"].item() == "Norix"


def test_embeddings_from_glove_and_the_error_when_offline(workspace, tmp_path):
    (tmp_path / "glove.txt").write_text("rake 1 0 0\nhose 1 0 0\nmug 0 5 1\n")
    workspace.set(f"tokenizer.embeddings={tmp_path}/glove.txt")
    workspace.stage("train_tokenizer")
    vocabulary = workspace.json("models/tokenizer/tokenizer.json")["model"]["vocab"]
    rake, hose, mug = np.load(workspace.path / "models/tokenizer/embeddings.npy")[
        [vocabulary[word] + 1 for word in ("rake", "hose", "mug")]
    ]
    assert rake.tolist() == hose.tolist() != mug.tolist()

    workspace.set("tokenizer.embeddings=sentence-transformers/all-MiniLM-L6-v2")
    workspace.env |= {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "empty"),
        "HF_HUB_CACHE": str(tmp_path / "empty"),
    }
    assert "a GloVe text file, or to 'none'" in workspace.stage("train_tokenizer", code=2).stderr


def test_a_required_gpu_that_is_absent_fails_before_any_work(workspace):
    workspace.env["CUDA_VISIBLE_DEVICES"] = "-1"
    workspace.set("training.device=gpu", "classifier.architecture=blend")
    assert "sees no GPU" in workspace.stage("train_classifier", code=2).stderr


def test_two_gpus_train_in_float32_and_learn_what_one_does():
    report = json.loads(Workspace(ROOT).run("python", "tests/virtual_gpus.py").stdout.splitlines()[-1])
    assert report["policies"] == {"1": "mixed_float16", "2": "float32"}
    assert report["warnings"] == []
    one, two = report["losses"]["1"], report["losses"]["2"]
    assert two[-1] < two[0] / 2
    assert two == pytest.approx(one, rel=0.05)


def test_weights_in_bfloat16_are_read(tmp_path):
    table = np.array([[1.5, -2], [0.25, 3]], ml_dtypes.bfloat16)
    save_file({"embeddings.word_embeddings.weight": table}, tmp_path / "model.safetensors")
    word_piece_tokenizer(["[UNK]", "rake"]).save(str(tmp_path / "tokenizer.json"))
    script = f"from shelfwise.training.embeddings import *; print(from_hugging_face('{tmp_path}')[1].tolist())"
    assert Workspace(tmp_path).run("python", "-c", script).stdout == "[[1.5, -2.0], [0.25, 3.0]]\n"


def test_a_table_in_8_bits_is_a_quarter_of_the_size_however_often_it_is_read_and_gives_the_same_rows():
    table = np.random.default_rng(0).normal(size=(300, 128)).astype(np.float32) * np.arange(300, dtype="f4")[:, None]
    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 17]> g (int32[N] ids) => (float[N, 128] rows, float[N, 128] again) {
            rows = Gather(table, ids)
            again = Gather(table, ids)
        }"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    shrink_tables(model.graph)
    rows, again = open_session(model.SerializeToString()).run(None, {"ids": np.arange(300, dtype=np.int32)})
    assert model.ByteSize() < 0.27 * table.nbytes
    assert (rows == again).all()
    assert (np.abs(rows - table) <= np.abs(table).max(1, keepdims=True) / 250).all()


def test_an_interrupted_training_resumes_and_ends_with_the_same_weights(trained_with_keras, tmp_path, processes):
    workspace = trained_with_keras.copy(tmp_path / "w")
    workspace.env["PYTHONHASHSEED"] = "0"
    processes.append(workspace.start("python", "-m", "stages.train_ner"))
    wait_for(lambda: list(workspace.path.glob(".shelfwise/train-ner/*.npz")))
    os.killpg(processes[0].pid, signal.SIGKILL)
    assert "resuming after epoch" in workspace.stage("train_ner").stdout
    assert workspace.files("models/ner") == trained_with_keras.files("models/ner")


@pytest.mark.slow
def test_the_networks_also_train_on_jax_with_no_polars():
    runner = Workspace(ROOT)
    runner.env["KERAS_BACKEND"] = "jax"
    report = json.loads(
        runner.run("python", "-m", "benchmarks.gpu_check", "--device", "cpu", "--rows", "512").stdout.splitlines()[-1]
    )
    assert (report["backend"], report["imported_polars"]) == ("jax", False)
    assert all(each["last_loss"] < each["first_loss"] for each in report["networks"].values())


def test_an_outage_of_the_model_hub_is_transient_and_an_unknown_name_is_not(tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(503 if "down" in self.path else 404)
            self.send_header("X-Error-Code", "" if "down" in self.path else "RepoNotFound")
            self.end_headers()

    runner = Workspace(tmp_path)
    with serving(Hub) as address:
        runner.env |= {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "empty")}
        for name, code in {"a/down": 75, "a/unknown": 2}.items():
            script = f"import time; time.sleep = lambda _: None\nfrom shelfwise.errors import *\nfrom shelfwise.io import hub\nwith exit_on_error(): hub.revision('{name}')"
            assert "model hub" in runner.run("python", "-c", script, code=code).stderr
