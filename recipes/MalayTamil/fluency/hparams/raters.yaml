# ############################################################################
# Fluency raters over what train.py heard. README.md explains each key.
# ############################################################################

seed: 1234
output_folder: !ref results/raters/<seed>
save_folder: !ref <output_folder>/save

# ################################### Data ###################################
data_folder: !ref results/whisper/<seed>  # the output_folder of train.py
min_pause: 0.25  # seconds
evaluate_on: [dev, test]

# ################################## Raters ##################################
# The first is the model's default. llm_measures and llm_audio send data to the
# endpoint in OPENAI_BASE_URL, and only if you add them here.
raters: [ordinal, voice, forest, xgboost]
ablation_rater: forest  # for Table 5; the paper's is llm_measures
balance_levels: True

llm_dry_run: False  # write the requests to a file, and send nothing
llm_model: gpt-5.4-mini
audio_llm_model: gpt-audio-1.5
llm_concurrency: 8
cache_folder: !ref <output_folder>/cache  # of replies

# ################################## Wiring ##################################

local_raters:
    ordinal: !name:speechbrain_nocasa.fluency.raters.OrdinalRater
        balanced: !ref <balance_levels>
    voice: !name:speechbrain_nocasa.fluency.raters.VoiceRater
        balanced: !ref <balance_levels>
    forest: !name:speechbrain_nocasa.fluency.raters.ForestRater
        balanced: !ref <balance_levels>
        seed: !ref <seed>
    xgboost: !name:speechbrain_nocasa.fluency.raters.XGBoostRater
        balanced: !ref <balance_levels>
        seed: !ref <seed>

chat: !new:speechbrain_nocasa.fluency.raters.chat.Chat
    concurrency: !ref <llm_concurrency>
    cache_folder: !ref <cache_folder>

llm_raters:
    llm_measures: !name:speechbrain_nocasa.fluency.raters.MeasuresLLMRater
        chat: !ref <chat>
        model: !ref <llm_model>
    llm_audio: !name:speechbrain_nocasa.fluency.raters.AudioLLMRater
        chat: !ref <chat>
        model: !ref <audio_llm_model>

may_be_null: [ablation_rater]
