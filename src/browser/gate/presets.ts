const words = (text: string) => text.trim().split(/\s+/);

/** What Tryton's server declares read-only on every model. A button or a wizard's step can have any name, and is not here. */
const TRYTON_READS = words(`
  read search search_count search_read resources history_revisions export_data export_data_domain default_get fields_get
  fields_view_get view_toolbar_get pre_validate on_change on_change_* autocomplete_* get_symbol get_keys`);

/** The read-only calls of its own models and of the party and account modules. */
const TRYTON_LOOKUPS = words(`
  res.user.get_preferences res.user.get_preferences_fields_view ir.model.list_models ir.model.list_history
  ir.model.get_names ir.model.global_search ir.model.access.get_access ir.model.button.click.get_click
  ir.ui.icon.list_icons ir.ui.menu.list_icons ir.ui.menu.favorite.get ir.ui.view_search.get_search
  ir.ui.view_tree_state.get ir.action.get_action_value ir.action.keyword.get_keyword ir.action.act_window.get
  ir.email.complete ir.email.template.get ir.email.template.get_default ir.date.today ir.*.get_models
  ir.*.get_copy_to_resources party.*.get_types party.*.get_subdivision_types party.*.get_contact_mechanisms
  account.move.line.get_origin account.move.line.get_move_states`);

/** These change a session, or which branches of a tree are open. */
const TRYTON_SESSION = words(`
  common.db.login common.db.logout model.res.user.device.renew model.ir.ui.view_tree_state.set wizard.*.create
  wizard.*.delete`);

/** For each application, the requests that its own client sends and that change none of its records. */
export const PRESETS: Record<string, string[]> = {
  gitea: [
    "POST /-/fetch-redirect",
    "POST /-/markup",
    "POST /{owner}/{repository}/markup",
    "POST /{owner}/{repository}/actions/runs/{run}/jobs/{job}",
    "POST /{owner}/{repository}/archive/*",
    // A file is only staged by this. It is attached by the form that names it.
    "POST /{owner}/{repository}/issues/attachments",
    "POST /user/login",
    "POST /user/logout",
  ],
  tryton: [
    "POST / common.db.list",
    "POST / common.server.version",
    "POST /{database}/bus",
    ...[
      ...TRYTON_READS.map((method) => `model.*.${method}`),
      ...TRYTON_LOOKUPS.map((call) => `model.${call}`),
      ...TRYTON_SESSION,
    ].map((operation) => `POST /{database}/ ${operation}`),
  ],
};
