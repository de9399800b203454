import copy
import json
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import graft
import onnx
import pytest
from conftest import BERT, model_of


def test_every_source_gives_the_same_model():
    sources = [BERT, str(BERT), BERT.read_bytes(), onnx.load(BERT), graft.Model.load(BERT)]
    assert len({graft.Model(source).to_bytes() for source in sources}) == 1
    with pytest.raises(TypeError, match="not int"):
        graft.Model(3)


def test_apply_counts_and_leaves_copies_alone():
    model = model_of("a = Identity(x) b = Identity(a) y = Relu(b)")
    copies = [model.copy(), copy.copy(model), copy.deepcopy(model)]
    assert [model.apply("remove-identity"), model.apply(["remove-identity", "cse"])] == [2, 0]
    assert graft.Model.parse(model.to_text()).operators() == {"Relu": 1}
    assert all(each.operators() == {"Identity": 2, "Relu": 1} for each in copies)


def test_a_failure_undoes_the_passes_before_it():
    model = model_of("a = Identity(x) y = Relu(a)")
    with pytest.raises(graft.Error, match="split-heads"):
        model.apply("remove-identity,split-heads")
    assert "Identity" in model.operators()


def test_export_writes_the_encodings_that_are_left(with_encodings, tmp_path):
    model = with_encodings(model_of("a = Relu(x) dead = Neg(x) y = Abs(a)"), "a", "dead").copy()
    assert model.apply("dead-code") == 1
    files = model.export(tmp_path / "new" / "folder", "v1.2")
    assert files == graft.Files(tmp_path / "new/folder/v1.2.onnx", None, tmp_path / "new/folder/v1.2.encodings")
    assert list(json.loads(files.encodings.read_text())["activation_encodings"]) == ["a"]
    with pytest.raises(ValueError, match="prefix"):
        model.export(tmp_path, "../up")


def test_a_model_outlives_the_files_that_it_came_from(tmp_path):
    files = graft.Model(BERT).export(tmp_path, "m", external_data=True)
    assert files.data.stat().st_size > 0 and files.encodings is None
    model = graft.Model(files.model)
    graft.optimize(model).export(tmp_path, "m", external_data=True)
    assert model.to_bytes() == graft.Model(BERT).to_bytes()


def test_errors_carry_their_diagnostic(tmp_path):
    with pytest.raises(graft.Error) as raised:
        graft.Model(tmp_path / "missing.onnx")
    diagnostic = raised.value.diagnostic
    assert diagnostic.place == str(tmp_path / "missing.onnx")
    assert str(raised.value) == f"{diagnostic.place}: error: {diagnostic.message}"
    assert pickle.loads(pickle.dumps(raised.value)).diagnostic == diagnostic
    with pytest.raises(graft.Error):
        graft.Model(BERT.read_bytes()[:1000])
    with pytest.raises(ValueError, match="null"):
        graft.Model(BERT).save(tmp_path / "a\0b")


def test_warnings_point_at_the_caller():
    with pytest.warns(graft.GraftWarning, match="Mystery") as caught:
        graft.Model.parse(
            '<ir_version: 10, opset_import: ["": 21, "a": 1]> g (float x) => (float y) { y = a.Mystery(x) }'
        )
    assert caught[0].filename == __file__ and "Mystery" in caught[0].message.diagnostic.message


def test_threads_may_share_a_model():
    model = graft.Model(BERT)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: graft.optimize(model).to_bytes(), range(8))) == {graft.optimize(model).to_bytes()}


def test_other_threads_run_during_a_pass():
    model, go, ran = graft.Model(BERT), threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    # From here on a thread loses the GIL only by giving it up.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        assert any(model.copy().apply("default") and ran.is_set() for _ in range(100))
    finally:
        sys.setswitchinterval(interval)
        thread.join()
