"""`extract --fill` hands back the same file, with answers in its blank cells."""

import gzip
import json

import openpyxl
import polars as pl
import pytest
from files import parquet, rss, workbook
from workspaces import SHARED, needs_shared

from shelfwise import Extractor
from shelfwise.cli.main import main
from shelfwise.io.reader import open_table
from shelfwise.sources.columns import Columns
from shelfwise.sources.platforms import magento, woocommerce

RAKE = "Norix Leaf Rake"
PATH = "Garden > Tools > Rakes"


@pytest.fixture
def fill(extract):
    def run(content, *options):
        written = extract(content, "filled", "--fill", "--confidence", "0.5", *options).read_bytes()
        return written.decode() if isinstance(content, str) else written

    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f'Price list\r\n\r\n"title";brand;category;n\r\n"{RAKE}";;"";007\r\n;;;\r\n', f'Price list\r\n\r\n"title";brand;category;n\r\n"{RAKE}";Norix;"{PATH}";007\r\n;;;\r\n'),
        (f"title,brand,category\n{RAKE},Mine,\n{RAKE},,Yard", f"title,brand,category\n{RAKE},Mine,{PATH}\n{RAKE},Norix,Yard"),
        (f"sku,attribute_set_code,name,categories\nr,Default,{RAKE},\n", f"sku,attribute_set_code,name,categories\nr,Default,{RAKE},Default Category/Garden/Tools/Rakes\n"),
        (f"Item Type,Product ID,Product Name,Brand Name,Category\nProduct,1,{RAKE},,\nSKU,2,[S]Size=L,,\n", f"Item Type,Product ID,Product Name,Brand Name,Category\nProduct,1,{RAKE},Norix,Garden/Tools/Rakes\nSKU,2,[S]Size=L,,\n"),
        (f"Handle,Title,Vendor,Product Category,Type\nr,{RAKE},,,\nr,,,,\n", f"Handle,Title,Vendor,Product Category,Type\nr,{RAKE},Norix,,{PATH}\nr,,,,\n"),
        (f'{{"products": [\n  {{"title": "{RAKE}", "brand": null, "n": 1.50}},\n  {{"title": "{RAKE}"}}\n]}}', f'{{"products": [\n  {{"title": "{RAKE}", "brand": "Norix", "n": 1.50}},\n  {{"title": "{RAKE}", "brand": "Norix"}}\n]}}'),
    ],
    ids=["layout", "filled cells", "magento", "bigcommerce", "shopify", "json"],
)  # fmt: skip
def test_only_blank_cells_change_and_in_the_platform_s_syntax(fill, before, after):
    assert fill(before) == after


def test_the_run_says_why_a_column_of_the_platform_s_own_list_stays_blank(fill, capsys):
    fill(f"Handle,Title,Vendor,Product Category,Type\nr,{RAKE},,,\n")
    said = capsys.readouterr().err
    assert "Wrote 1 row " in said
    assert "'Product Category' was left alone" in said


@pytest.mark.parametrize(
    ("header", "before", "after"),
    [
        ("Type,Name,Published,Attribute 1 name,Attribute 1 value(s)", "simple,Mug,1,Color,", "simple,Mug,1,Color,Red"),
        ("Type,Name,Published,Attribute 1 name,Attribute 1 value(s)", "simple,Mug,1,,", "simple,Mug,1,colour,Red"),
        ("sku,name,additional_attributes", "m,Mug,", "m,Mug,colour=Red"),
        ("sku,name,additional_attributes", "m,Mug,size=L", "m,Mug,size=L"),
        ("Handle,Title,Vendor,Color (product.metafields.shopify.color-pattern)", "m,Mug,O,", "m,Mug,O,red"),
        ("title,color,size", "Mug,,", "Mug,Red,"),
    ],
)
def test_sure_attributes_go_where_the_platform_keeps_them(fill, monkeypatch, header, before, after):
    answers = {
        "predicted_facets": '{"colour": "Red", "size": "XL", "material": "Clay"}',
        "predicted_facets_scores": '{"colour": 0.9, "size": 0.2}',
    }
    monkeypatch.setattr(Extractor, "predict", lambda *_, **__: pl.DataFrame(answers))
    assert fill(f"{header}\n{before}\n") == f"{header}\n{after}\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_the_encoding_stays(fill, encoding):
    content = f"title\tbrand\tnote\n{RAKE}\t\tGröße für die Tür\n"
    assert fill(content.encode(encoding)) == content.replace("\t\t", "\tNorix\t").encode(encoding)


def test_a_placeholder_is_a_filled_cell_unless_the_user_says_otherwise(fill, capsys):
    content = f"title,category\n{RAKE},Uncategorized\n"
    assert fill(content) == content
    assert "--fill-placeholders" in capsys.readouterr().err
    assert fill(content, "--fill-placeholders") == f"title,category\n{RAKE},{PATH}\n"


def test_an_unsure_answer_is_left_out(fill, capsys):
    content = f"title,category\n{RAKE},\n"
    assert fill(content, "--confidence", "1") == content
    assert "not sure enough: 1" in capsys.readouterr().err


def test_a_platform_that_imports_ids_gets_a_known_one_or_nothing(fill, capsys):
    product = {"name": RAKE, "type": "simple", "permalink": "x", "categories": [], "brands": []}
    rakes = [{"id": 9, "name": "Rakes"}]
    filled = json.loads(fill(json.dumps([product | {"categories": rakes}, product])))
    assert filled[1] == product | {"categories": rakes}
    assert "needs an id" in capsys.readouterr().err
    by_ids = f"Item,ID,Name,Brand ID,Categories\nProduct,1,{RAKE},,\n"
    assert fill(by_ids) == by_ids


def test_a_separator_is_escaped_only_where_the_importer_allows():
    assert woocommerce.PLATFORM.paths.write(["Pots, Pans"]) == "Pots\\, Pans"
    assert magento.PLATFORM.paths.write(["Pots/Pans"]) == "Default Category/Pots\\/Pans"
    assert magento.PLATFORM.paths.write(["Pots, Pans"]) is None


def test_xml(fill):
    content = rss(f"<title>{RAKE}</title><!-- new --><g:brand/>", "<title>Mug</title><g:brand>Mine</g:brand>")
    assert fill(content).endswith(content.replace("<g:brand/>", "<g:brand>Norix</g:brand>"))


def test_every_sheet_of_a_workbook(extract):
    sheet = [["Stock"], ["title", "brand", "price"], [RAKE, None, 1.5], [RAKE, "Mine", "N/A"]]
    book = openpyxl.load_workbook(extract(workbook(sheet, sheet), "filled.xlsx", "--fill", "--confidence", "0.5"))
    for name in ("Sheet1", "Sheet2"):
        assert list(book[name].values)[2:] == [(RAKE, "Norix", 1.5), (RAKE, "Mine", "N/A")]


def test_parquet_keeps_its_types(extract):
    rows = pl.DataFrame({"title": RAKE, "category": [None, ["Yard"]], "stock": pl.Series([1, 2], dtype=pl.Int8)})
    filled = pl.read_parquet(extract(parquet(rows), "filled.parquet", "--fill", "--confidence", "0.5"))
    assert filled.equals(rows.with_columns(category=pl.Series([PATH.split(" > "), ["Yard"]])))


def test_a_folder_is_filled_file_by_file(model, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/a.jsonl.gz").write_bytes(gzip.compress(json.dumps({"title": RAKE, "brand": ""}).encode()))
    main(["extract", str(tmp_path / "shop"), "--fill", "-o", str(tmp_path / "filled"), "--model", str(model)])
    assert b"partial" not in (tmp_path / "filled/a.jsonl.gz").read_bytes()
    assert json.loads(gzip.decompress((tmp_path / "filled/a.jsonl.gz").read_bytes()))["brand"] == "Norix"


def test_another_format_is_refused(extract, capsys):
    with pytest.raises(SystemExit):
        extract(f"title,brand\n{RAKE},\n", "filled.xlsx", "--fill")
    assert "keeps the format" in capsys.readouterr().err


@needs_shared
@pytest.mark.parametrize("name", ["magento", "medusa", "open-food-facts", "prestashop", "shopify", "woocommerce"])
def test_a_real_export_keeps_every_filled_cell(fill, tmp_path, name):
    path = SHARED / f"data/exports/{name}.csv"
    assert fill(path.read_bytes(), "--only", "summary") == path.read_bytes()
    fill(path.read_bytes(), "--confidence", "0")
    with open_table(str(path), Columns()) as before, open_table(str(tmp_path / "filled"), Columns()) as after:
        for old, new in zip(before.read(), after.read(), strict=True):
            assert new.filter(old.is_not_null()).equals(old.drop_nulls(), check_names=True)
