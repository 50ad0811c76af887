"""When an alert is sent."""

from datetime import timedelta

from plyodds_common.messages import Signal
from plyodds_market.alerts.policy import Alerts
from plyodds_market.settings import MarketSettings
from tests.support.builders import START, stamp


def test_an_alert_needs_an_edge_that_lasts_and_then_cools_down():
    quiet = dict.fromkeys(("bid", "ask", "mid", "gap", "withheld", "book_time"))
    alerts, sent_at = Alerts(MarketSettings(), {}), []
    edges = {0: 0.05, 5: 0.01, 20: 0.05, 30: 0.05, 40: 0.05, 50: 0, 60: 0.05, 99: 0.05, 630: 0.05}
    for second, edge in edges.items():
        own = {"outcome": "N", "state": "", "model": 0.5, "model_se": 0, "actionable": "buy"}
        signal = Signal(**stamp(), **quiet, **own, buy_edge=edge)
        news = alerts.review([signal], START + timedelta(seconds=second))
        sent_at += [second for each in news.values() if each.standing]
    assert sent_at == [30, 630]
