import "./no-eval.ts";
import "@xyflow/react/base.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/states.css";
import "./styles/composer.css";
import "./styles/batches.css";
import "./styles/pages.css";
import "./styles/task.css";
import "./styles/transcript.css";
import "./styles/review.css";
import "./styles/timeline.css";
import "./styles/chart.css";
import "./styles/map.css";
import "./styles/trouble.css";
import "./styles/workflow.css";
import type { Replay } from "@troupe/server";
import { createRoot } from "react-dom/client";
import { Api } from "./api.ts";
import { App } from "./app.tsx";
import { joinEditor } from "./editor.ts";
import { storedPreferences } from "./preferences.ts";
import { takeToken } from "./token.ts";

const query = new URLSearchParams(location.search);
const exported = document.getElementById("replay")?.textContent;
const replay: Replay | undefined = exported ? JSON.parse(exported) : undefined;
const preferences = storedPreferences(query);

if (window.self !== window.top && !replay) joinEditor();

const container = document.getElementById("app");
if (container) createRoot(container).render(<App api={new Api(takeToken(query))} {...{ replay, preferences }} />);
