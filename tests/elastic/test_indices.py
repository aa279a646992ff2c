from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from colorstrip.fingerprint.fields import VECTORS
from colorstrip.model.errors import StoreError
from colorstrip.model.records import File
from colorstrip.store import open_store
from colorstrip.store.elastic.indices import ROLES, definition
from tests.store.records import make_file, make_film


def name_of(url):
    return url.rpartition("/")[2]


def test_the_mappings_cover_every_vector_and_file_field():
    films = definition("films")["mappings"]["properties"]
    vectors = {name: field for name, field in films.items() if field.get("type") == "dense_vector"}
    assert list(vectors) == list(VECTORS)
    assert {(field["dims"], field["similarity"]) for field in vectors.values()} == {(64, "l2_norm")}
    assert set(definition("files")["mappings"]["properties"]) == {*File._fields, "exact"}


def test_reading_creates_nothing_and_racing_writers_create_one_store(url, client):
    name = name_of(url)
    stores = [open_store(url) for _ in range(3)]
    assert stores[0].files() == []
    assert not client.indices.get(index=f"{name}*")
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda n: stores[n].put_films([make_film(1), make_film(n)]), range(3)))
    aliases = client.indices.get_alias(index=f"{name}*")
    assert {index: list(about["aliases"]) for index, about in aliases.items()} == {
        f"{name}{role}-v1": [f"{name}{role}"] for role in ("", ".moments", ".files", ".notes")
    }
    assert client.count(index=name)["count"] == 3
    assert client.count(index=f"{name}.moments")["count"] == 15


@pytest.mark.parametrize("suffix", ["", "-v1", ".notes"])
def test_a_foreign_index_is_left_alone(suffix, url, client):
    foreign = name_of(url) + suffix
    client.indices.create(index=foreign)
    try:
        with pytest.raises(StoreError, match=f"{foreign} was not made by colorstrip"):
            open_store(url)
        left = client.indices.get_mapping(index=f"{name_of(url)}*")
        assert left.body == {foreign: {"mappings": {}}}
    finally:
        client.indices.delete(index=foreign)


def test_a_damaged_store_is_refused_and_never_taken_for_empty(url, client):
    name = name_of(url)
    with closing(open_store(url)) as store:
        store.put_files([make_file("/a.mp4")])

        with pytest.raises(StoreError, match="not the alias of one films index"):
            open_store(f"{url}.files")

        client.indices.put_mapping(index=name, meta={"colorstrip": {"role": "films", "version": 3}})
        with pytest.raises(StoreError, match="has format 3"):
            open_store(url)
        client.indices.put_mapping(index=name, meta=definition("films")["mappings"]["_meta"])

        client.indices.delete_alias(index=f"{name}.notes-v1", name=f"{name}.notes")
        with pytest.raises(StoreError, match="lost its alias"):
            open_store(url)

        client.indices.delete(index=f"{name}.notes-v1")
        with pytest.raises(StoreError, match=r"notes-v1 is gone"):
            open_store(url)
        for use in (lambda: store.put_notes("kind", {"a": 1}), lambda: store.notes("kind")):
            with pytest.raises(StoreError, match="index_not_found"):
                use()
        assert len(client.indices.get(index=f"{name}*")) == len(ROLES) - 1


@pytest.mark.usefixtures("short_pauses")
def test_a_read_only_store_answers_and_refuses_writes(url, client):
    file = make_file("/a.mp4")
    with closing(open_store(url)) as store:
        store.put_files([file])
        # The second is what a full disk sets, and comes with the status that asks for a retry.
        for block, cause in {"write": "read-only", "read_only_allow_delete": "nearly full"}.items():
            settings = {"blocks.write": None, f"blocks.{block}": True}
            client.indices.put_settings(index=f"{name_of(url)}.files", settings=settings)
            with pytest.raises(StoreError, match=cause):
                store.put_files([file._replace(size=1)])
            assert store.files() == [file]


def test_other_readers_get_valid_text_for_any_file_name(url, client):
    files = [make_file("/caf\udce9.mp4"), make_file("/caf\\udce9.mp4"), make_file("/é" * 16_000)]
    with closing(open_store(url)) as store:
        store.put_files(files)
        for file in files:
            assert store.files(under=file.path) == [file]
    hits = client.search(index=f"{name_of(url)}.files")["hits"]["hits"]
    assert {hit["_source"]["path"].encode()[:9] for hit in hits} == {
        b"/caf\\udce",
        "/é/é/é".encode(),
    }
