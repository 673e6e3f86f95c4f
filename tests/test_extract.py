import json
import shutil

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from workspaces import SHARED, needs_shared

from shelfwise import Extractor, ShelfwiseError
from shelfwise.cli.main import main

CATALOGUE = "id,title,price\n0017,Norix Leaf Rake 24 inch,-5\n0018,,1\n0019,=HYPERLINK(1) <script> Mug,@SUM(1)\n"


def text_table(path):
    return pl.read_csv(path, infer_schema=False)


def test_rows_and_columns_are_kept_and_formulas_stay_text_in_csv(extract):
    rows = text_table(extract(CATALOGUE, "out.csv"))
    assert rows.select("id", "price", "predicted_brand").rows()[:2] == [("0017", "-5", "Norix"), ("0018", "1", None)]
    assert rows["predicted_category"][:2].to_list() == ["Garden > Tools > Rakes", None]
    assert rows.row(2)[1:3] == ("'=HYPERLINK(1) <script> Mug", "'@SUM(1)")
    assert text_table(extract(CATALOGUE, "raw.csv", "--raw-csv"))["price"][2] == "@SUM(1)"


def test_formulas_stay_text_in_a_workbook(extract):
    sheet = openpyxl.load_workbook(extract(CATALOGUE + "0020,{=A1},1\n", "out.xlsx")).active
    assert [(sheet[cell].value, sheet[cell].data_type) for cell in ("A2", "B4", "B5")] == [
        ("0017", "s"),
        ("=HYPERLINK(1) <script> Mug", "s"),
        ("{=A1}", "s"),
    ]


def test_parquet_and_json_lines_are_never_altered(extract):
    rows = [{"title": "=Mug", "price": 1.5, "tags": {"a": [1]}}, {"title": "Rake", "price": 2, "stock": True}]
    content = "\n".join(map(json.dumps, rows))
    written = map(json.loads, extract(content, "out.jsonl").read_text().splitlines())
    assert [{key: value for key, value in row.items() if "predicted" not in key} for row in written] == rows
    assert pl.read_parquet(extract(content, "out.parquet")).select("title", "price", "stock").rows() == [
        ("=Mug", 1.5, None),
        ("Rake", 2, True),
    ]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx", "out.jsonl"])
def test_a_file_with_no_rows(extract, name):
    assert extract("id,title\n", name).exists()


def test_neither_the_input_nor_its_columns_are_overwritten(extract, tmp_path):
    rows = text_table(extract("title,predicted_brand\nNorix Leaf Rake,mine\n", "out.csv"))
    assert rows.select("predicted_brand", "predicted_brand_2").row(0) == ("mine", "Norix")
    with pytest.raises(SystemExit):
        extract(CATALOGUE, "./input", "--format", "csv")
    assert (tmp_path / "input").read_text() == CATALOGUE


def test_a_failure_leaves_the_old_output(extract, tmp_path):
    before = extract(CATALOGUE, "out.csv").read_bytes()
    with pytest.raises(SystemExit):
        extract(CATALOGUE + "1,2,3,4\n", "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input", "out.csv"]


def test_a_pipe_and_a_typed_title(trained):
    assert "0017,Norix Leaf Rake 24 inch,-5,Garden" in trained.shelfwise("extract", input=CATALOGUE).stdout
    assert json.loads(trained.shelfwise("extract", "Norix Leaf Rake, Red").stdout)["predicted_attributes"] == {
        "colour": "Red"
    }
    assert "no file at prodcts.csv" in trained.shelfwise("extract", "prodcts.csv", code=2).stderr


def test_disagreements_and_a_taxonomy_of_one_s_own(extract, tmp_path, capsys):
    (tmp_path / "map.csv").write_text("from,to\ngarden>tools,Yard\n")
    content = "title,brand,category\nNorix Leaf Rake,NORIX,Garden\nNorix Steel Bow Rake,Maretta,Garden\nNorix Volume Shampoo,Norix,Garden\n"
    rows = text_table(extract(content, "out.csv", "--taxonomy", "map.csv", "--disagreements", "doubts.csv"))
    assert rows["predicted_mapped_category"].to_list() == ["Yard", "Yard", None]
    assert "1  Beauty > Hair Care > Shampoo" in capsys.readouterr().err
    doubts = pl.read_csv(tmp_path / "doubts.csv")
    assert sorted(doubts.select("line", "field", "stated").rows()) == [
        (3, "brand", "Maretta"),
        (4, "category", "Garden"),
    ]
    assert doubts["score"].is_sorted(descending=True)


def test_evaluate_scores_a_labelled_file(model, tmp_path, capsys):
    (tmp_path / "mine.csv").write_text(
        "title,brand,category\nNorix Leaf Rake,Norix,Garden\nNorix Volume Shampoo,Norix,Garden\n"
    )
    main(["evaluate", str(tmp_path / "mine.csv"), "--model", str(model), "--json"])
    scores = json.loads(capsys.readouterr().out)
    assert (scores["rows"], scores["root_accuracy"], scores["brand_f1"]) == (2, 0.5, 1)


def test_python_takes_strings_and_frames(extractor):
    assert extractor.extract("NORIX LEAF RAKE")["predicted_brand"].to_list() == ["Norix"]
    assert extractor.extract([None, "?", "norix leaf rake"])["predicted_brand"].to_list() == [None, None, "Norix"]
    assert extractor.extract([]).is_empty()
    frame = pd.DataFrame({"Product Name": ["Norix Leaf Rake", 7], "odd": [object(), None]}, index=[9, 4])
    assert extractor.extract(frame).loc[9, "predicted_brand"] == "Norix"
    assert (
        extractor.extract(pl.DataFrame({"x": ["Norix Leaf Rake"]}), columns={"title": "x"})["predicted_brand"].item()
        == "Norix"
    )


def test_spans_are_offsets_into_the_original_title(extractor):
    title = "  <b>Quinora&#39;s</b>   Frying Pan 12&quot;"
    spans = extractor.extract(title)["predicted_spans"][0]
    assert [title[span["start"] : span["end"]] for span in spans] == ["Quinora&#39;s", "12&quot;"]


def test_the_default_networks_pick_the_maker_and_can_say_none(trained_with_keras):
    extractor = Extractor.load(trained_with_keras.path / "models/current")
    titles = ["Slim Case for Maretta Phone 8 by Norix", "Zorvane Cast Iron Skillet", "Garden Hose 50 ft, Green"]
    together = extractor.extract(titles)
    assert together["predicted_brand"].to_list() == ["Norix", "Zorvane", None]
    assert together.equals(pl.concat(map(extractor.extract, titles)))


def test_a_copied_model_works_alone_and_without_the_training_libraries(trained_with_keras, tmp_path):
    shutil.copytree(trained_with_keras.path / "models/current", tmp_path / "model")
    script = (
        f"import sys, shelfwise; shelfwise.Extractor.load('{tmp_path}/model').extract('Norix Leaf Rake');"
        "print({'tensorflow', 'keras', 'prefect', 'dvc', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    assert trained_with_keras.run("python", "-c", script).stdout == "set()\n"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("ner/lexicon.parquet", "x", "damaged: ner/lexicon"),
        ("model.json", "{", "damaged"),
        ("model.json", '{"format_version": 99}', "Upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(model, tmp_path, file, content, message):
    shutil.copytree(model, tmp_path / "model")
    (tmp_path / "model" / file).write_text(content)
    with pytest.raises(ShelfwiseError, match=message):
        Extractor.load(tmp_path / "model")


@needs_shared
def test_a_real_catalogue(model, tmp_path):
    main(
        [
            "extract",
            str(SHARED / "data/catalogues/Product Dataset.csv"),
            "-o",
            str(tmp_path / "out.csv"),
            "--model",
            str(model),
        ]
    )
    assert text_table(tmp_path / "out.csv")["predicted_summary"].count() == 1081


RECORDS = [{"title": "Norix Leaf Rake", "id": 1}, {"id": "x", "title": None, "tags": {"a": 1}}, {"tags": {"b": 2}}]


@pytest.mark.parametrize(
    "listings",
    [
        RECORDS,
        pl.LazyFrame({"title": ["Norix Leaf Rake", None, ""]}),
        pa.table({"name": ["Norix Leaf Rake", None, ""]}),
        pa.record_batch({"name": ["Norix Leaf Rake", None, ""]}),
        [{"title": "Norix Leaf Rake"}, {"title": float("nan")}, {}],
        np.array(["Norix Leaf Rake", "", ""]),
        pd.Series(["Norix Leaf Rake", None, ""]),
    ],
    ids=lambda listings: type(listings).__name__,
)
def test_python_takes_dicts_lazy_frames_and_arrow(extractor, listings):
    assert extractor.extract(listings)["predicted_brand"].to_list() == ["Norix", None, None]


def test_dicts_that_differ_lose_no_value(extractor):
    assert extractor.extract(RECORDS).select("id", "tags").rows() == [
        ("1", None),
        ("x", '{"a": 1}'),
        (None, '{"b": 2}'),
    ]


@pytest.mark.parametrize(
    "listings",
    [None, 7, b"Rake", {"title": "Rake"}, {"Rake"}, [7], ["Rake", {"title": "Mug"}], [["Rake"]], [{}], object()],
)
def test_any_other_type_is_refused_by_name(extractor, listings):
    with pytest.raises(ShelfwiseError, match="title"):
        extractor.extract(listings)


def test_a_frame_that_cannot_be_read_is_refused(extractor):
    for listings in (pl.scan_csv("absent.csv"), pd.DataFrame([["a", "b"]], columns=["title"] * 2), ["a\ud800"]):
        with pytest.raises(ShelfwiseError):
            extractor.extract(listings)


def test_options_and_titles_are_told_apart_however_they_are_spelt(extract, model, tmp_path, capsys):
    (tmp_path / "input").write_text(CATALOGUE)
    for word, name in {"-o=a.csv": "a.csv", "-omy file.csv": "my file.csv"}.items():
        main(["extract", "input", word, "--model", str(model)])
        assert (tmp_path / name).exists()
    main(["extract", "-20°C Freezer Bag", "--model", str(model)])
    assert json.loads(capsys.readouterr().out)["title"] == "-20°C Freezer Bag"


def test_repeated_listings_get_what_each_gets_alone(extractor):
    rake = {"title": "Norix Leaf Rake", "description": None, "category": None}
    changes = [{}, {"title": "<b>Norix</b> Leaf Rake"}, {"title": None}, {"description": "A mug for tea"}, {"category": "Beauty"}]  # fmt: skip
    rows = pl.DataFrame([rake | change for change in changes * 2])
    assert extractor.extract(rows).rows() == [extractor.extract(row).row(0) for row in rows.iter_slices(1)]


def test_a_title_that_was_joined_from_a_list_has_spans_without_offsets(extractor):
    plain, joined, blank = extractor.extract(["Norix Leaf Rake", "['Norix', 'Leaf Rake']", " "])["predicted_spans"]
    assert [(span["value"], span["start"], span["end"]) for span in (plain[0], joined[0])] == [
        ("Norix", 0, 5),
        ("Norix", None, None),
    ]
    assert blank is None
