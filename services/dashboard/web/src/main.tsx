import "@lichess-org/chessground/assets/chessground.base.css";
import "@lichess-org/chessground/assets/chessground.cburnett.css";
import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/boards.css";
import "./styles/charts.css";
import "./styles/game.css";
import "./styles/results.css";
import "./styles/trading.css";
import "./styles/overlay.css";
import { render } from "preact";
import { connect } from "./live";
import { Overlay } from "./pages/overlay";
import { address } from "./route";
import { Shell } from "./shell";
import { applyTheme } from "./theme";

const App = () => (address.use().pathname === "/overlay" ? <Overlay /> : <Shell />);

applyTheme();
connect();
render(<App />, document.body);
