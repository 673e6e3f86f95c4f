# `shelfwise train --stage NAME` copies one of these to text/dvc.yaml, which a plain `dvc repro` does not run.
# They wait here because `dvc status` and `dvc pull` complain of a stage that has never run.
stages:
  train-compressor:
    wdir: ..
    cmd: sh stages/run.sh train_compressor
    deps:
      - ${compressor.source}
      - models/tokenizer
      - stages/train_compressor.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/files/columns.py
      - shelfwise/files/conll.py
      - shelfwise/files/download.py
      - shelfwise/files/hashing.py
      - shelfwise/files/listings.py
      - shelfwise/files/literals.py
      - shelfwise/files/opening.py
      - shelfwise/files/reader.py
      - shelfwise/files/records.py
      - shelfwise/files/sheets.py
      - shelfwise/files/table.py
      - shelfwise/memory.py
      - shelfwise/neural/device.py
      - shelfwise/neural/export.py
      - shelfwise/neural/layers.py
      - shelfwise/neural/plan.py
      - shelfwise/neural/pretrained.py
      - shelfwise/neural/runtime.py
      - shelfwise/neural/sequences.py
      - shelfwise/neural/trainer.py
      - shelfwise/params.py
      - shelfwise/pipeline/graph.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/sources.py
      - shelfwise/pipeline/stage.py
      - shelfwise/pipeline/training.py
      - shelfwise/prose/compression/compressor.py
      - shelfwise/prose/compression/training.py
      - shelfwise/prose/documents.py
      - shelfwise/prose/pairs.py
      - shelfwise/text/clean.py
      - shelfwise/text/embeddings.py
      - shelfwise/text/key_index.py
      - shelfwise/text/pieces.py
      - shelfwise/text/replace.py
      - shelfwise/text/shapes.py
      - shelfwise/text/spans.py
      - shelfwise/text/tokens.py
    params: [training, compressor]
    outs:
      - models/compressor
      - reports/curves/train-compressor.json: {cache: false}

  train-pointer-generator:
    wdir: ..
    cmd: sh stages/run.sh train_pointer_generator
    deps:
      - ${pointer_generator.source}
      - models/tokenizer
      - stages/train_pointer_generator.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/files/columns.py
      - shelfwise/files/conll.py
      - shelfwise/files/download.py
      - shelfwise/files/hashing.py
      - shelfwise/files/listings.py
      - shelfwise/files/literals.py
      - shelfwise/files/opening.py
      - shelfwise/files/pages.py
      - shelfwise/files/reader.py
      - shelfwise/files/records.py
      - shelfwise/files/sheets.py
      - shelfwise/files/table.py
      - shelfwise/memory.py
      - shelfwise/neural/device.py
      - shelfwise/neural/export.py
      - shelfwise/neural/layers.py
      - shelfwise/neural/plan.py
      - shelfwise/neural/runtime.py
      - shelfwise/neural/sequences.py
      - shelfwise/neural/trainer.py
      - shelfwise/params.py
      - shelfwise/pipeline/graph.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/sources.py
      - shelfwise/pipeline/stage.py
      - shelfwise/pipeline/training.py
      - shelfwise/prose/documents.py
      - shelfwise/prose/generation/encoding.py
      - shelfwise/prose/generation/network.py
      - shelfwise/prose/generation/writer.py
      - shelfwise/prose/pairs.py
      - shelfwise/prose/rouge.py
      - shelfwise/text/clean.py
      - shelfwise/text/embeddings.py
      - shelfwise/text/key_index.py
      - shelfwise/text/pieces.py
      - shelfwise/text/replace.py
      - shelfwise/text/shapes.py
      - shelfwise/text/spans.py
      - shelfwise/text/tokens.py
    params: [training, pointer_generator]
    outs:
      - models/pointer-generator
      - reports/curves/train-pointer-generator.json: {cache: false}
