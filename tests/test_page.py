import matplotlib.pyplot as plt
import pandas as pd

from blastkit import page


def shown(monkeypatch, synthetic, text):
    outputs = []
    monkeypatch.setattr(page, "display", lambda html: outputs.append(html.data))
    chapter = page.Page(synthetic)
    chapter.say(text)
    chapter.table(pd.DataFrame({text: [text], "burden_m": [2.34567]}, index=[text]), text)
    chapter.figure(plt.figure(figsize=(1, 1)), text)
    return outputs


def test_users_text_stays_text(monkeypatch):
    for html in shown(monkeypatch, False, '"><script>1</script> [a](javascript:1) ![b](x.png)'):
        assert "<script" not in html and "href=" not in html and 'src="x.png"' not in html
        assert "Synthetic" not in html


def test_every_output_from_synthetic_data_says_so(monkeypatch):
    outputs = shown(monkeypatch, True, "Hello")
    assert all("Synthetic data" in html for html in outputs)
    assert "Burden (m)" in outputs[1] and "2.35<" in outputs[1]
