import ast

from support import ROOT

LAYERS = {
    "core": 1,
    **dict.fromkeys(["video", "formats", "imaging", "executors"], 2),
    **dict.fromkeys(["models", "tracking", "measures", "metrics", "stereo", "simulation"], 3),
    **dict.fromkeys(["results", "report", "exports"], 4),
    "analysis": 5,
    **dict.fromkeys(["datasets", "evaluation", "training", "live", "naming"], 6),
    **dict.fromkeys(["cli", "app", "dashboard"], 7),
}


def imports():
    source = ROOT / "src" / "shoalwatch"
    for file in source.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for module in (
                    [node.module] if isinstance(node, ast.ImportFrom) else [name.name for name in node.names]
                ):
                    yield file.relative_to(source).parts[0], module.split(".")


def test_imports_point_one_way():
    links = {
        (package, module[1]) for package, module in imports() if module[0] == "shoalwatch" and module[1:]
    }
    assert [(a, b) for a, b in links if LAYERS[b] > LAYERS[a] or (a != b and (b, a) in links)] == []


def test_only_training_imports_pytorch():
    assert {package for package, module in imports() if module[0] in ("torch", "timm", "onnx")} == {
        "training"
    }
