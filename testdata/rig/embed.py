"""Serves a BERT sentence encoder at /v1/embeddings on loopback, from safetensors or ONNX.

Needs numpy, scipy, safetensors, tokenizers<0.23 and onnxruntime.
"""

import argparse
import json
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.special import erf
from tokenizers import Tokenizer

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Encoder = Callable[[Ints, Ints], Floats]
HEADS = 12  # as in every MiniLM
BLOCK = 32  # weights that share a scale, as in llama.cpp's Q8_0 and Q4_0


def from_onnx(path: str) -> Encoder:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(path, options)
    return lambda ids, mask: model.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})[0]


def quantized(matrix: Floats, bits: int) -> Floats:
    blocks = matrix.reshape(-1, BLOCK)
    step = np.abs(blocks).max(1, keepdims=True) / (2 ** (bits - 1) - 1) + 1e-12
    return (np.round(blocks / step) * step).reshape(matrix.shape)


def from_safetensors(path: str, bits: int) -> Encoder:
    w = load_file(path)
    if bits:
        w |= {name: quantized(m, bits) for name, m in w.items() if m.ndim == 2 and name.startswith("encoder.")}

    def dense(x: Floats, name: str) -> Floats:
        return x @ w[name + ".weight"].T + w[name + ".bias"]

    def norm(x: Floats, name: str) -> Floats:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return x * w[name + ".LayerNorm.weight"] + w[name + ".LayerNorm.bias"]

    def encode(ids: Ints, mask: Ints) -> Floats:
        x = w["embeddings.word_embeddings.weight"][ids] + w["embeddings.position_embeddings.weight"][: ids.shape[1]]
        x = norm(x + w["embeddings.token_type_embeddings.weight"][0], "embeddings")
        for layer in range(sum(name.endswith("query.bias") for name in w)):
            at = f"encoder.layer.{layer}."
            q, k, v = (dense(x, at + "attention.self." + part).reshape(*ids.shape, HEADS, -1).swapaxes(1, 2) for part in ("query", "key", "value"))
            scores = np.where(mask[:, None, None] == 1, q @ k.swapaxes(2, 3) / q.shape[-1] ** 0.5, -np.inf)
            attention = np.exp(scores - scores.max(-1, keepdims=True))
            mixed = (attention / attention.sum(-1, keepdims=True) @ v).swapaxes(1, 2).reshape(x.shape)
            x = norm(x + dense(mixed, at + "attention.output.dense"), at + "attention.output")
            hidden = dense(x, at + "intermediate.dense")
            x = norm(x + dense(hidden * (1 + erf(hidden / 2**0.5)) / 2, at + "output.dense"), at + "output")
        return x

    return encode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights")
    parser.add_argument("tokenizer")
    parser.add_argument("--port", type=int, default=8089)
    parser.add_argument("--batch", type=int, default=4, help="texts that are padded and run together")
    parser.add_argument("--cut", type=int, default=256, help="tokens that are read of a text")
    parser.add_argument("--bits", type=int, default=0, help="round the weights of a safetensors file")
    parser.add_argument("--prefix", default="")
    parser.add_argument("--cls", action="store_true")
    parser.add_argument("--unnormalised", action="store_true")
    parser.add_argument("--no-usage", action="store_true")
    args = parser.parse_args()
    encode = from_onnx(args.weights) if args.weights.endswith(".onnx") else from_safetensors(args.weights, args.bits)
    tokenizer = Tokenizer.from_file(args.tokenizer)
    tokenizer.enable_truncation(args.cut)
    tokenizer.enable_padding()

    def embed(texts: list[str]) -> tuple[Floats, int]:
        encoded = tokenizer.encode_batch([args.prefix + text for text in texts])
        mask = np.array([e.attention_mask for e in encoded])
        states = encode(np.array([e.ids for e in encoded]), mask)
        pooled = states[:, 0] if args.cls else (states * mask[..., None]).sum(1) / mask.sum(1, keepdims=True)
        return pooled if args.unnormalised else pooled / np.linalg.norm(pooled, axis=1, keepdims=True), int(mask.sum())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            parts = [embed(request["input"][at : at + args.batch]) for at in range(0, len(request["input"]), args.batch)]
            vectors = np.concatenate([part for part, _ in parts]).tolist()
            reply = {"model": request["model"], "data": [{"index": i, "embedding": vector} for i, vector in enumerate(vectors)]}
            if not args.no_usage:
                reply["usage"] = dict.fromkeys(("prompt_tokens", "total_tokens"), sum(tokens for _, tokens in parts))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    HTTPServer.request_queue_size = 64
    server = HTTPServer(("127.0.0.1", args.port), Handler)
    print("ready", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
