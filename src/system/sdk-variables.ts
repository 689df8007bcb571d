/**
 * Makes an SDK's client. An SDK sends what its maker's environment variables hold (credentials, account names) to any
 * address. So they are hidden unless `baseURL` is the maker's own, or the one in its `BASE_URL` variable.
 */
export function withOwnVariables<Client>(
  maker: { prefix: string; origin: string },
  baseURL: string | undefined,
  make: () => Client,
): Client {
  const { env } = process;
  const plain = (address: string) => URL.parse(address)?.href.replace(/(\/v1)?\/*$/, "");
  const intended = env[`${maker.prefix}BASE_URL`]?.trim() || maker.origin;
  if (baseURL === undefined || plain(baseURL) === plain(intended)) return make();
  // `make` is synchronous, so nothing else in this thread sees the change.
  process.env = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith(maker.prefix)));
  try {
    return make();
  } finally {
    process.env = env;
  }
}
