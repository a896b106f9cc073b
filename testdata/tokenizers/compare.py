"""Compare package tokenizer with tokenizers, tiktoken, jinja2 and recorded counts.

Exits 1 on any wrong answer. A refusal is listed, and is not a wrong answer.
"""

import argparse
import base64
import hashlib
import json
import random
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NoReturn

import jinja2.sandbox
import tiktoken
from tokenizers import Tokenizer

Json = dict[str, Any]
Ask = Callable[..., list[Json]]

HERE = Path(__file__).resolve().parent
NOW = datetime(2027, 1, 2, tzinfo=timezone.utc)
STRINGS = 2000
PROBES: list[Json] = json.loads((HERE.parents[1] / "probes/families/data/counts.json").read_text("utf-8"))
PATTERN_OF = {"o200k_base": "o200k", "cl100k_base": "cl100k", "kimi_k2": "kimi", "llama4": "llama4"}


def random_strings(literals: list[str]) -> list[str]:
    """Mix words, white space, control tokens and characters of every script, from a fixed seed."""
    rng = random.Random(1)
    # Later characters are classed differently by the Unicode tables of each side.
    chars = [chr(c) for c in range(0x20000) if unicodedata.ucd_3_2_0.category(chr(c)) not in ("Cn", "Cs", "Co")]
    words = " ".join(probe["user"] for probe in PROBES).split()
    words += "the I'm DON'T we'VE camelCase HTTPServer a_b 3.14 1234567 ... ); // e\u0301 ▁ 👩‍👩‍👧 ǅ ſ 'ſ".split()
    spaces = [" ", " ", " ", "  ", "\n", "\n\n", "\r\n", "\t", " \n ", "\u00a0", "\u3000", "\u0085", "\x1c"]

    def one_script() -> str:
        start = rng.randrange(len(chars))
        return "".join(rng.choices(chars[start : start + 40], k=rng.randint(1, 6)))

    makers: list[Callable[[], str]] = [
        lambda: rng.choice(words),
        lambda: rng.choice(spaces),
        lambda: "".join(rng.choices(chars[:128], k=rng.randint(1, 6))),
        lambda: "".join(rng.choices(chars[:6000], k=rng.randint(1, 3))),
        one_script,
        lambda: rng.choice(literals or words),
    ]
    return [
        "".join(make() for make in rng.choices(makers, [6, 6, 2, 1, 1, 1], k=rng.randint(1, 16)))
        for _ in range(STRINGS)
    ]


def score(label: str, field: str, inputs: list[Any], answers: list[Json], expected: list[Any]) -> int:
    """Print one line of results and return the number of wrong answers. None expects a refusal."""
    refusals = [answer["error"] for answer, wanted in zip(answers, expected) if answer["error"] and wanted is not None]
    wrong = [(i, a[field], e) for i, a, e in zip(inputs, answers, expected, strict=True) if not a["error"] and a[field] != e]
    equal = len(inputs) - len(wrong) - len(refusals)
    print(f"{label}: {equal}/{len(inputs)} equal, {len(wrong)} wrong", *refusals[:1])
    for case in wrong[:2]:
        print("  input %r\n  got   %r\n  want  %r" % case)
    return len(wrong)


def compare_ids(ask: Ask, path: Path, label: str) -> int:
    theirs = Tokenizer.from_file(str(path))
    texts = random_strings([token.content for token in theirs.get_added_tokens_decoder().values()])
    expected = [theirs.encode(text, add_special_tokens=False).ids for text in texts]
    return score(label, "ids", texts, ask(vocabulary=str(path), texts=texts), expected)


def pipeline_variants() -> Iterator[Json]:
    """Yield the supported components that published files seldom use."""
    for behavior in ("Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"):
        for invert in (False, True):
            yield {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": r"[e▁\d]"}, "behavior": behavior, "invert": invert}}
    for scheme in ("always", "first", "never"):
        for split in (False, True):
            metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split}
            yield {"normalizer": None, "pre_tokenizer": metaspace}
    for form in ("NFC", "NFD", "NFKC", "NFKD"):
        yield {"normalizer": {"type": form}}
    yield {"normalizer": {"type": "Replace", "pattern": {"Regex": r"\s+"}, "content": "▁"}}
    yield {"pre_tokenizer": {"type": "Digits", "individual_digits": False}}
    yield {"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True}}
    for fuse in (False, True):
        yield {"model": {"byte_fallback": False, "fuse_unk": fuse}}


def compare_variants(ask: Ask, path: Path) -> int:
    base = json.loads(path.read_text("utf-8"))
    wrong = 0
    with tempfile.TemporaryDirectory() as scratch:
        varied = Path(scratch, "tokenizer.json")
        for variant in pipeline_variants():
            varied.write_text(json.dumps(base | variant | {"model": base["model"] | variant.get("model", {})}))
            wrong += compare_ids(ask, varied, json.dumps(variant, ensure_ascii=False))
    return wrong


def render_with_jinja2(template: jinja2.Template, chat: Json, tokens: dict[str, str]) -> str | None:
    def raise_exception(message: str) -> NoReturn:
        raise jinja2.TemplateError(message)

    try:
        return template.render(
            messages=chat["messages"], add_generation_prompt=True, tools=None, documents=None,
            raise_exception=raise_exception, strftime_now=NOW.strftime, **tokens, **chat["switches"],
        )
    except (jinja2.TemplateError, TypeError):
        return None


def compare_template(ask: Ask, path: Path) -> int:
    source = path.read_text("utf-8")
    if path.suffix == ".json" and not isinstance(source := json.loads(source).get("chat_template"), str):
        return 0
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False} | options)
    # transformers adds a generation block, which prints its body.
    template = environment.from_string(source.replace(" endgeneration ", " endif ").replace(" generation ", " if true "))
    turns = [[("system", p["system"]), ("user", p["user"])] if "system" in p else [("user", p["user"])] for p in PROBES]
    turns += [[("user", " padded \n")], [("system", "Be brief."), ("user", "Hi"), ("assistant", "Yes?"), ("user", "Bye")]]
    chats = [
        {"messages": [{"role": role, "content": text} for role, text in chat], "switches": switches}
        for chat in turns
        for switches in ({}, *({"enable_thinking": on, "thinking": on} for on in (False, True)))
    ]
    tokens = {"bos_token": "<s>", "eos_token": "</s>"}
    expected = [render_with_jinja2(template, chat, tokens) for chat in chats]
    return score(str(path), "prompt", chats, ask(template=source, specialTokens=tokens, chats=chats), expected)


def compare_truth(ask: Ask, truth: Path, folders: list[Path]) -> int:
    """Check recorded counts, finding each vocabulary and template in folders by its SHA-256."""
    paths: dict[str, Path] = {}
    templates: dict[str, str] = {}
    for path in (p for folder in folders for p in folder.rglob("*") if p.is_file()):
        paths[hashlib.sha256(path.read_bytes()).hexdigest()] = path
        if path.suffix == ".jinja" or path.name == "tokenizer_config.json":
            text = path.read_text("utf-8")
            text = text if path.suffix == ".jinja" else str(json.loads(text).get("chat_template"))
            templates[hashlib.sha256(text.encode()).hexdigest()] = text
        if path.name == "tekken.json":
            paths["tekken"] = path
    wrong = 0
    for name, entry in json.loads(truth.read_text("utf-8")).items():
        # The recorded tekken counts come from a repack. The maker's file stands in for it.
        if not (found := paths.get(entry["sha256"], paths.get(name))):
            print(f"{name}: file not found")
            continue
        vocabulary = {"vocabulary": str(found), "pattern": PATTERN_OF.get(name, "")}

        def count(texts: list[str]) -> list[Json]:
            return [answer | {"count": len(answer["ids"] or [])} for answer in ask(**vocabulary, texts=texts)]

        texts, counts = [case["text"] for case in entry["cases"]], [case["count"] for case in entry["cases"]]
        base = counts[texts.index(entry["probes"]["base"])]
        texts, counts = texts + entry["probes"]["texts"], counts + [base + delta for delta in entry["probes"]["deltas"]]
        wrong += score(f"{name} texts", "count", texts, count(texts), counts)
        if vocabulary["pattern"]:
            wrong += compare_ranks(ask, vocabulary, entry["pattern"], f"{name} random")
        for key in ("chat", "chat_alt"):
            if chats := entry.get(key):
                recorded = entry[f"{key}_template"]
                tokens = {k: v for k, v in recorded["variables"].items() if k.endswith("_token")}
                prompts = ask(template=templates[recorded["sha256"]], specialTokens=tokens, chats=chats)
                wrong += score(f"{name} {key} prompts", "prompt", chats, prompts, [chat["rendered"] for chat in chats])
                config = found.with_name("tokenizer_config.json")
                vocabulary["config"] = config.read_text("utf-8") if config.exists() else "{}"
                counted = count([prompt["prompt"] for prompt in prompts])
                wrong += score(f"{name} {key} counts", "count", chats, counted, [chat["prompt_tokens"] for chat in chats])
    return wrong


def compare_ranks(ask: Ask, vocabulary: dict[str, str], pattern: str, label: str) -> int:
    lines = map(str.split, Path(vocabulary["vocabulary"]).read_text().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    theirs = tiktoken.Encoding(label, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    texts = random_strings([])
    return score(label, "ids", texts, ask(**vocabulary, texts=texts), [theirs.encode_ordinary(text) for text in texts])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", choices=["ids", "variants", "templates", "truth"], help=(
        "ids: random strings on each tokenizer.json\n"
        "variants: the same, with other components swapped into a tokenizer.json\n"
        "templates: chats on each .jinja file or tokenizer_config.json\n"
        "truth: a file of recorded counts, then the folders that hold its sources"
    ))
    parser.add_argument("paths", type=Path, nargs="+")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        driver = Path(scratch, "driver")
        subprocess.run(["go", "build", "-o", driver, "./driver"], cwd=HERE, check=True)

        def ask(**request: Any) -> list[Json]:
            question = json.dumps(request | {"now": NOW.isoformat()}).encode()
            return json.loads(subprocess.run([driver], input=question, stdout=subprocess.PIPE, check=True).stdout)

        if args.mode == "truth":
            wrong = compare_truth(ask, args.paths[0], args.paths[1:])
        elif args.mode == "ids":
            wrong = sum(compare_ids(ask, path, str(path)) for path in args.paths)
        else:
            compare = compare_variants if args.mode == "variants" else compare_template
            wrong = sum(compare(ask, path) for path in args.paths)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
