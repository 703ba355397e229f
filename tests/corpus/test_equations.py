import pytest
from hypothesis import given
from hypothesis import strategies as st

from stk_train.corpus.equations import remove_equations


@pytest.mark.parametrize(
    "equation",
    [
        "CH4 + H2O → CO + 3H2",
        "CH4+H2O→CO+3H2",
        "CH₄ + H₂O ⇌ CO + 3H₂",
        "2H2O -> 2H2 + O2",
        "CO + H2O <=> CO2 + H2",
        "C + H2O = CO + H2",
        "Fe+H2SO4====FeSO4+H2↑",
        "MgH2 → Mg + H2",
        "H2O → H2 + 1/2O2",
        "H2O(l) → H2(g) + ½ O2(g)",
        "2Al + 6H2O → 2Al(OH)3 + 3H2",
        "2H+ + 2e- → H2",
        "2H₂O + 2e⁻ → H₂ + 2OH⁻",
        "4OH- → O2 + 2H2O + 4e-",
        "Fe2+ → Fe3+ + e-",
        "CnHm + nH2O → nCO + (n+m/2)H2",
        "CH_4 + CO_2 → 2CO + 2H_2",
        "CuSO4·5H2O → CuSO4 + 5H2O",
        "3O2 → 2O3",
        "CH 4 + H 2 O → CO + 3H 2",
    ],
)
def test_an_equation_goes_and_the_words_around_it_stay(equation):
    assert remove_equations(f"Over TiO2 {equation} In the end") == ("Over TiO2 In the end", 1)
    assert remove_equations(f"反应为{equation}，随后冷却") == ("反应为 ，随后冷却", 1)
    assert remove_equations(f"It runs as {equation}.") == ("It runs as .", 1)


@pytest.mark.parametrize(
    "text",
    [
        "TiO2 and MgH2 at pH = 7",
        "where x + y = 100 and T = 300 K",
        "M = Ni + Co",
        "H2/CO = 2",
        "U = 2 V and P = 5 W at S/C = 3 H2O",
        "a mixture of H2 + CO2",
        "melting → casting → rolling",
        "diffusion along Mn → V → Fe",
        "Input + Cost = Value",
        "La0.6Sr0.4CoO3 → La2O3 phase change",
    ],
)
def test_formulas_and_other_relations_stay(text):
    assert remove_equations(text) == (text, 0)


@given(st.text("CHONa2345+-=→() e.", max_size=80))
def test_nothing_is_ever_added(text):
    text = " ".join(text.split())
    remaining = iter(text)
    assert all(character in remaining for character in remove_equations(text)[0].replace(" ", ""))
