# Wiring of GOP-CTC-AF-E2E. The recipe that includes it gives the numbers.
# Both parts are built by train.py, so no weights load before the data is
# checked.
freeze_backbone: !PLACEHOLDER
frozen_layers: !PLACEHOLDER
keep_layers: !PLACEHOLDER
gradient_checkpointing: !PLACEHOLDER
embedding_dim: !PLACEHOLDER
d_model: !PLACEHOLDER
attention_heads: !PLACEHOLDER
d_ffn: !PLACEHOLDER
transformer_layers: !PLACEHOLDER
dropout: !PLACEHOLDER
pool_states: !PLACEHOLDER

encoder: !name:speechbrain_nocasa.lobes.encoder.CTCEncoder
    freeze: !ref <freeze_backbone>
    frozen_layers: !ref <frozen_layers>
    keep_layers: !ref <keep_layers>
    gradient_checkpointing: !ref <gradient_checkpointing>

scorer: !name:speechbrain_nocasa.brains.new_scorers.gop_scorer
    embedding_dim: !ref <embedding_dim>
    d_model: !ref <d_model>
    heads: !ref <attention_heads>
    d_ffn: !ref <d_ffn>
    layers: !ref <transformer_layers>
    dropout: !ref <dropout>
    pool_states: !ref <pool_states>
