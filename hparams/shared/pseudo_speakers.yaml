# Groups recordings by voice, for a corpus that does not name its speakers.
!new:speechbrain_nocasa.speakers.PseudoSpeakers
embedder: !name:speechbrain_nocasa.speakers.embedding.load_embedder
    source: !PLACEHOLDER
fewest: !PLACEHOLDER
most: !PLACEHOLDER
pruning: !PLACEHOLDER
seed: !PLACEHOLDER
cache_folder: !PLACEHOLDER
