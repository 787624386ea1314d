import pytest

from sitewell.actions import acts, label_acts

SITE = "https://intranet.test"


@pytest.mark.parametrize(
    "path",
    [
        *("/logout", "/Account/LogOff", "/users/sign_out", "/logout.php", "/auth/logout/", "/#/logout", "/abmelden"),
        *("/index.php?title=Special:UserLogout&returnto=Home", "/wiki/Special:UserLogout", "/doku.php?id=a&do=logout"),
        *("/posts/5/delete", "/delete/5", "/comments/approve?id=3", "/deletePost.do?id=3", "/cart/remove-item?id=1"),
        *("/?action=trash&post=4", "/comment.php?action=approvecomment&c=1", "/?logout=1", "/?delete=7"),
        *("/page?_wpnonce=abc123", "/page?csrf_token=abc", "/course?sesskey=x1", "/page?atl_token=x", "/?token=1"),
        *("/?theme=dark", "/set-theme?to=dark", "/switch-language", "/newsletter/unsubscribe", "/topic/9/watch"),
        *("/wiki/delete/Onboarding", "/accounts/logout_user/", "/set-theme/dark", "/logout;jsessionid=AB12"),
        *("/index.php?hash=ab12cd34&mark=forums", "/j_spring_security_logout", "/issues/5/close", "/delete_user/5"),
        *("/wp-admin/", "/wp-admin/post-new.php", "/wp-admin/post.php?post=1&action=edit"),
    ],
)
def test_a_link_that_acts(path):
    assert acts(SITE + path)


@pytest.mark.parametrize(
    "path",
    [
        *("/", "/kb/how-to-log-out", "/kb/123/how-to-delete-your-account", "/sql-delete.html", "/delete.html"),
        *("/guide/install", "/guide/install/linux", "/backup/restore", "/admin/users", "/docs/tokens", "/blog/2024/"),
        *("/doku.php?id=password_reset", "/index.php?title=Delete", "/list?page=2", "/list?pageToken=abc", "/?p=12"),
        *("/pages/123456/Install+Guide", "/pages/123456/Reset+Password", "/2024/05/spam-filter/", "/t/install/123"),
        *("/docs/16/sql-delete.html", "/docs/install/linux?lang=en", "/t/reset-password/123", "/wiki/How_to_logout"),
        *("/search?q=delete", "/password-reset/", "/articles/360001-Cancel-your-plan", "/page?lang=de"),
    ],
)
def test_a_link_that_only_shows(path):
    assert not acts(SITE + path)


@pytest.mark.parametrize(
    ("label", "path", "expected"),
    [
        ("Sign out", "/bye", True),
        ("Delete", "/x.php?i=3", True),
        ("Approve this comment", "/c/12/ok", True),
        ("Log out (ada)", "/bye", True),
        ("Publish", "/posts/my-post/publish/", True),
        ("Switch to dark theme", "/?t=1", True),
        ("DELETE", "/sql-delete.html", False),
        ("How to sign out", "/kb/1", False),
        ("Delete a user and their files", "/kb/2", False),
    ],
)
def test_the_words_on_a_link(label, path, expected):
    assert label_acts(label, SITE + path) is expected
