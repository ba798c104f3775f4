"""The calls for accounts, a person's own password and keys, and the audit record."""

from collections.abc import Mapping

from parkstill_cli.client.models import Account, AuditEntry, IssuedKey, SignIn, decode
from parkstill_cli.client.transport import Transport


class AccessClient:
    def __init__(self, http: Transport) -> None:
        self._http = http

    def accounts(self) -> list[Account]:
        return decode(list[Account], self._http.all_pages("accounts"))

    def add_account(self, account: str, role: str, name: str | None, lots: list[str] | None) -> str:
        """Adds an account, and returns the password that the server made for it."""
        body = {"id": account, "role": role, "name": name, "lots": lots or None}
        return decode(str, self._http.json("POST", "accounts", body=body)["password"])

    def change_account(self, account: str, changes: Mapping[str, object]) -> Account:
        """Sets any of `name`, `role`, `lots` and `disabled`."""
        return decode(Account, self._http.json("PATCH", "accounts", account, body=changes))

    def reset_password(self, account: str) -> str:
        return decode(str, self._http.json("POST", "accounts", account, "password")["password"])

    def delete_account(self, account: str) -> None:
        self._http.json("DELETE", "accounts", account)

    def sign_in(self, account: str, password: str, days: float) -> IssuedKey:
        body = {"account": account, "password": password, "expires_in_days": days}
        return decode(IssuedKey, self._http.json("POST", "sign-in", "key", body=body))

    def caller(self) -> SignIn:
        return decode(SignIn, self._http.json("GET", "sign-in"))

    def change_password(self, password: str, new_password: str) -> None:
        body = {"password": password, "new_password": new_password}
        self._http.json("PUT", "me", "password", body=body)

    def audit(self, search: Mapping[str, str | None], limit: int) -> list[AuditEntry]:
        """Fetches the newest entries. `search` holds the route's filters."""
        entries = self._http.json("GET", "audit", body=None, limit=limit, **search)
        return decode(list[AuditEntry], entries)

    def export_audit(self, search: Mapping[str, str | None]) -> bytes:
        return self._http.csv("audit", **search)
