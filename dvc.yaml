# The pipeline. Each stage lists every module that it imports, because DVC does not follow imports.
# Shelfwise keeps the files that params.yaml names (sources, embeddings) at the head of their stage's deps.
stages:
  parse:
    cmd: sh stages/run.sh parse
    deps:
      - data/sample/products.json
      - stages/parse.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/files/columns.py
      - shelfwise/files/conll.py
      - shelfwise/files/download.py
      - shelfwise/files/listings.py
      - shelfwise/files/literals.py
      - shelfwise/files/opening.py
      - shelfwise/files/reader.py
      - shelfwise/files/records.py
      - shelfwise/files/sheets.py
      - shelfwise/files/table.py
      - shelfwise/memory.py
      - shelfwise/params.py
      - shelfwise/pipeline/graph.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/part_cache.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/sources.py
      - shelfwise/pipeline/stage.py
      - shelfwise/text/replace.py
      - shelfwise/text/spans.py
      - shelfwise/text/tokens.py
    params: [parse]
    outs:
      - data/parse
      - data/rejects/parse
    metrics:
      - reports/counts/parse.json: {cache: false}

  normalize:
    cmd: sh stages/run.sh normalize
    deps:
      - data/parse
      - stages/normalize.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/memory.py
      - shelfwise/params.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/stage.py
      - shelfwise/text/clean.py
      - shelfwise/text/listing.py
      - shelfwise/text/replace.py
      - shelfwise/text/tokens.py
    outs:
      - data/normalize
      - data/rejects/normalize
    metrics:
      - reports/counts/normalize.json: {cache: false}

  trim:
    cmd: sh stages/run.sh trim
    deps:
      - data/normalize
      - stages/trim.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/memory.py
      - shelfwise/params.py
      - shelfwise/pipeline/census.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/stage.py
      - shelfwise/text/clean.py
      - shelfwise/text/listing.py
      - shelfwise/text/replace.py
      - shelfwise/text/tokens.py
    params: [trim]
    outs:
      - data/trim
      - data/rejects/trim
    metrics:
      - reports/counts/trim.json: {cache: false}

  supplement:
    cmd: sh stages/run.sh supplement
    deps:
      - data/trim
      - stages/supplement.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/memory.py
      - shelfwise/params.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/stage.py
      - shelfwise/text/clean.py
      - shelfwise/text/listing.py
      - shelfwise/text/replace.py
      - shelfwise/text/spans.py
      - shelfwise/text/tokens.py
    params: [supplement]
    outs:
      - data/supplement
      - data/rejects/supplement
    metrics:
      - reports/counts/supplement.json: {cache: false}

  tag:
    cmd: sh stages/run.sh tag
    deps:
      - data/supplement
      - stages/tag.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/memory.py
      - shelfwise/params.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/stage.py
      - shelfwise/text/spans.py
      - shelfwise/text/tokens.py
    params: [tag]
    outs:
      - data/tag
      - data/rejects/tag
    metrics:
      - reports/counts/tag.json: {cache: false}

  train-tokenizer:
    cmd: sh stages/run.sh train_tokenizer
    deps:
      - data/tag
      - stages/train_tokenizer.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/memory.py
      - shelfwise/params.py
      - shelfwise/pipeline/examples.py
      - shelfwise/pipeline/graph.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/stage.py
      - shelfwise/text/embeddings.py
      - shelfwise/text/key_index.py
      - shelfwise/text/pieces.py
      - shelfwise/text/spans.py
      - shelfwise/text/tokens.py
    params: [tokenizer]
    outs:
      - models/tokenizer

  train-classifier:
    cmd: sh stages/run.sh train_classifier
    deps:
      - data/tag
      - models/tokenizer
      - stages/train_classifier.py
      - shelfwise/category/calibration.py
      - shelfwise/category/classifier.py
      - shelfwise/category/network_training.py
      - shelfwise/category/networks.py
      - shelfwise/category/ngrams.py
      - shelfwise/category/params.py
      - shelfwise/category/sparse_models.py
      - shelfwise/category/sparse_training.py
      - shelfwise/category/taxonomy.py
      - shelfwise/category/voters.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/files/hashing.py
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
      - shelfwise/pipeline/examples.py
      - shelfwise/pipeline/graph.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/stage.py
      - shelfwise/pipeline/training.py
      - shelfwise/text/clean.py
      - shelfwise/text/embeddings.py
      - shelfwise/text/key_index.py
      - shelfwise/text/listing.py
      - shelfwise/text/pieces.py
      - shelfwise/text/replace.py
      - shelfwise/text/shapes.py
      - shelfwise/text/spans.py
      - shelfwise/text/tokens.py
    params: [training, classifier]
    outs:
      - models/classifier
      - reports/curves/train-classifier.json: {cache: false}

  train-ner:
    cmd: sh stages/run.sh train_ner
    deps:
      - data/tag
      - models/tokenizer
      - stages/train_ner.py
      - shelfwise/entities/crf_layer.py
      - shelfwise/entities/crfsuite_training.py
      - shelfwise/entities/decode.py
      - shelfwise/entities/encoding.py
      - shelfwise/entities/examples.py
      - shelfwise/entities/folds.py
      - shelfwise/entities/lexicon.py
      - shelfwise/entities/network_training.py
      - shelfwise/entities/networks.py
      - shelfwise/entities/params.py
      - shelfwise/entities/readers.py
      - shelfwise/entities/spellings.py
      - shelfwise/entities/tagger.py
      - shelfwise/entities/tags.py
      - shelfwise/entities/tuning.py
      - shelfwise/entities/variants.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/files/hashing.py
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
      - shelfwise/pipeline/examples.py
      - shelfwise/pipeline/graph.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/stage.py
      - shelfwise/pipeline/training.py
      - shelfwise/text/embeddings.py
      - shelfwise/text/key_index.py
      - shelfwise/text/pieces.py
      - shelfwise/text/replace.py
      - shelfwise/text/shapes.py
      - shelfwise/text/spans.py
      - shelfwise/text/tokens.py
    params: [training, ner]
    outs:
      - models/ner
      - reports/curves/train-ner.json: {cache: false}

  evaluate:
    cmd: sh stages/run.sh evaluate
    deps:
      - data/trim
      - reports/counts
      - models/classifier
      - models/ner
      - stages/evaluate.py
      - shelfwise/category/classifier.py
      - shelfwise/category/ngrams.py
      - shelfwise/category/sparse_models.py
      - shelfwise/category/taxonomy.py
      - shelfwise/category/voters.py
      - shelfwise/enrich/manifest.py
      - shelfwise/enrich/model.py
      - shelfwise/enrich/rules.py
      - shelfwise/enrich/scores.py
      - shelfwise/enrich/summary.py
      - shelfwise/enrich/units.py
      - shelfwise/entities/decode.py
      - shelfwise/entities/encoding.py
      - shelfwise/entities/lexicon.py
      - shelfwise/entities/readers.py
      - shelfwise/entities/spellings.py
      - shelfwise/entities/tagger.py
      - shelfwise/entities/tags.py
      - shelfwise/errors.py
      - shelfwise/files/atomic.py
      - shelfwise/files/hashing.py
      - shelfwise/files/table.py
      - shelfwise/memory.py
      - shelfwise/neural/runtime.py
      - shelfwise/neural/sequences.py
      - shelfwise/params.py
      - shelfwise/pipeline/examples.py
      - shelfwise/pipeline/graph.py
      - shelfwise/pipeline/layout.py
      - shelfwise/pipeline/lock.py
      - shelfwise/pipeline/shards.py
      - shelfwise/pipeline/stage.py
      - shelfwise/text/clean.py
      - shelfwise/text/key_index.py
      - shelfwise/text/listing.py
      - shelfwise/text/pieces.py
      - shelfwise/text/replace.py
      - shelfwise/text/shapes.py
      - shelfwise/text/spans.py
      - shelfwise/text/tokens.py
    params: [parse, trim, supplement, tag, tokenizer, training, classifier, ner, brands, summary]
    outs:
      - models/candidate
      - reports/predictions.parquet
      - reports/labels.json: {cache: false}
    metrics:
      - reports/metrics.json: {cache: false}

plots:
  - Classifier validation:
      x: epoch
      y: {reports/curves/train-classifier.json: validation}
  - Tagger validation:
      x: epoch
      y: {reports/curves/train-ner.json: validation}
  - Category F1 against test rows:
      template: scatter
      x: rows
      y: {reports/labels.json: f1}
